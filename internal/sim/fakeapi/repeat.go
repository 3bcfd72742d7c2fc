package fakeapi

import (
	"bytes"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Nearly all requests of an audit repeat an earlier one on an object that has not changed, and encoding
// them would take most of its time. This file answers those from memory.

// exchange is a request that left its object as it was, with the answer.
type exchange struct {
	*call
	stored *unstructured.Unstructured
	answer []byte
}

// answer serves c, and encodes the result.
func (s *Server) answer(c *call) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	stored := s.objects[c.key()]
	// A token differs each time, and a stale read is not of what is stored.
	canRepeat := stored != nil && c.Verb != "create" && s.stale == nil
	if last := s.exchanges[c.Request]; canRepeat && last.stored == stored && last.isSame(c) {
		return last.answer, nil
	}
	result, err := s.serve(c)
	if err != nil {
		return nil, err
	}
	answer, err := json.Marshal(result)
	if canRepeat && err == nil && s.objects[c.key()] == stored {
		s.exchanges[c.Request] = exchange{c, stored, answer}
	}
	return answer, err
}

func (c *call) isSame(other *call) bool {
	return c.kind == other.kind && c.contentType == other.contentType && bytes.Equal(c.body, other.body) && reflect.DeepEqual(c.query, other.query)
}

// decoded is a stored object in its Go type.
type decoded struct {
	stored *unstructured.Unstructured
	typed  client.Object
}

// copyInto serves a get as a manager's cache does, and reports whether it could.
func (s *Server) copyInto(obj client.Object, kind schema.GroupVersionKind, r Request) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	stored := s.objects[r.key()]
	if stored == nil || s.stale != nil || stored.GroupVersionKind() != kind {
		return false
	}
	if s.decoded[r.key()].stored != stored {
		typed := reflect.New(reflect.TypeOf(obj).Elem()).Interface().(client.Object)
		if runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, typed) != nil {
			return false
		}
		s.decoded[r.key()] = decoded{stored, typed}
	}
	reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(s.decoded[r.key()].typed.DeepCopyObject()).Elem())
	return true
}
