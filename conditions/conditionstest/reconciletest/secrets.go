package reconciletest

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/yaml"

	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/internal/object/jsontree"
	"github.com/condkit/condkit/internal/sim/golden"
)

// secret is a value that must not be shown.
type secret struct {
	from  Request
	key   string
	value string
	forms []string // the value as Go prints and encodes it
}

// watchSecrets looks through each status and event for the values of the Secrets that the reconciler has met.
func watchSecrets(s *scenario) {
	given := s.server.Objects()
	var known []secret
	met := map[*unstructured.Unstructured]bool{nil: true}
	recorded := watchRecorders(&s.setup)
	check := func(place, text string) {
		for _, value := range known {
			isShown := slices.ContainsFunc(value.forms, func(form string) bool { return strings.Contains(text, form) })
			if isShown && !isPublic(value.value, given, s.server.Objects()) {
				s.report(failure{
					check:   KeepsSecrets,
					request: value.from,
					problem: fmt.Sprintf("the value of %q in %s reached %s%s",
						value.key, value.from.target(), place, s.trial.during),
					fix: "More people can read a status or an event than a Secret. " +
						"Name the Secret and its key instead, " +
						"and pass an error that may quote the value through conditions.Redact.",
				})
			}
		}
	}
	s.listen(func(p pass) {
		for _, obj := range secretsMet(s.controller, p) {
			if !met[obj] {
				met[obj] = true
				isGiven := slices.ContainsFunc(given, requestFor(obj).reaches)
				known = append(known, secretsIn(obj, isGiven)...)
			}
		}
		for _, event := range recorded() {
			check("an event", event)
		}
		if len(known) > 0 {
			eachShownText(p, check)
		}
	})
}

// eachShownText visits the texts in the statuses and Events that a pass has written.
func eachShownText(p pass, visit func(place, text string)) {
	for _, change := range slices.Concat(p.changes, p.events) {
		r := Request(change.Request)
		visitField := func(path string, value any) {
			text, _ := value.(string)
			visit(path+" of "+r.target(), path+" "+text) // the key of a map can hold a secret too
		}
		switch {
		case change.After == nil:
		case r.isAboutEvents():
			walk("event", change.After.Object, visitField)
		case r.Subresource == "status":
			walk("status", statusOf(change.After), visitField)
		}
	}
}

// secretsMet returns the Secrets that a pass has asked for or written. Some entries may be nil.
func secretsMet(c *controller, p pass) (met []*unstructured.Unstructured) {
	isSecret := func(r Request) bool { return r.Group == "" && r.Kind == "Secret" }
	for _, r := range p.requests {
		if isSecret(r) && r.Verb == "list" {
			met = append(met, r.among(c.server.Objects())...)
		} else if isSecret(r) {
			met = append(met, c.find(r))
		}
	}
	for _, change := range p.changes {
		if isSecret(Request(change.Request)) {
			met = append(met, change.Before, change.After)
		}
	}
	return met
}

// secretsIn returns the values of a Secret that would tell of a leak, and the credentials inside them.
// What a reconciler puts into a Secret of its own often comes from elsewhere, so there the key must name a credential.
func secretsIn(obj *unstructured.Unstructured, isGiven bool) (found []secret) {
	var add func(key, name, value string, anyName bool)
	add = func(key, name, value string, anyName bool) {
		trimmed := strings.TrimSpace(value)
		if inURL := urlPassword.FindStringSubmatch(trimmed); inURL != nil {
			found = append(found, secret{requestFor(obj), key, trimmed, formsOf(value)})
			add(key, "password", inURL[1], false)
		} else if (anyName || credentialName.MatchString(name)) && !isOrdinary(name, trimmed) {
			found = append(found, secret{requestFor(obj), key, trimmed, formsOf(value)})
		}
		var document map[string]any
		if strings.Contains(value, ":") {
			_ = yaml.Unmarshal([]byte(value), &document) // it may be a file such as a kubeconfig, and else stays empty
		}
		walk("", document, func(path string, inner any) {
			if text, ok := inner.(string); ok {
				add(key, fieldName(path), text, false)
			}
		})
	}
	data := jsontree.AsObject(obj.Object["data"])
	for _, key := range jsontree.Keys(data, nil) {
		value, _ := base64.StdEncoding.DecodeString(fmt.Sprint(data[key])) // the server has encoded it
		add(key, key, string(value), isGiven)
	}
	return found
}

// shortestSecret is the length below which a value could turn up by chance.
const shortestSecret = 8

var (
	credentialName = regexp.MustCompile(`(?i)pass|pwd|secret|token|key|credential|auth|seed|salt`)
	urlPassword    = regexp.MustCompile(`^[\w+.:-]+://[^/:@\s]*:(\S+)@\S+$`)
	// plainValue matches a word or a number, and publicPEM what is made to be shown.
	plainValue = regexp.MustCompile(`^([A-Za-z][a-z]{0,11}|\d{1,10})$`)
	publicPEM  = regexp.MustCompile(`^(-----BEGIN (CERTIFICATE|PUBLIC KEY)-----|ssh-\w+ )`)
	// setting matches two words such as read-only or ReadWrite, and a region.
	setting = regexp.MustCompile(`^[A-Za-z][a-z]{0,11}([-_ /][A-Za-z]|[A-Z])[a-z]{0,11}(-\d)?$`)
	// address matches a host name, or a URL whose path has only plain words.
	address = regexp.MustCompile(`^([\w+.:-]+://[a-z0-9.-]+|[a-z0-9-]+(\.[a-z0-9-]+)+|[a-z0-9-]+:\d+)` +
		`(:\d+)?(/[a-z._-]*\d{0,2})*(\?sslmode=[a-z-]+)?$`)
	// descriptive holds the last words of the keys that say who or where, and prove nothing.
	descriptive = strings.Fields(`account address bucket database db dbname domain email endpoint env environment
		host hostname id login mode name namespace port project provider region
		server tenant type user username version zone`)
)

// isOrdinary reports whether a value may well be in a status for a good reason.
func isOrdinary(key, value string) bool {
	isPublicKey := publicPEM.MatchString(value) && !strings.Contains(value, "PRIVATE KEY")
	if len(value) < shortestSecret || plainValue.MatchString(value) || isPublicKey {
		return true
	}
	words := grade.Words(key)
	if len(words) > 0 && slices.Contains(descriptive, words[len(words)-1]) {
		return true
	}
	isSetting := setting.MatchString(value) && !credentialName.MatchString(value)
	return !credentialName.MatchString(key) && (address.MatchString(value) || isSetting)
}

// isPublic reports whether a value is also in one of the test's other objects, or in the name of any.
func isPublic(value string, given, cluster []*unstructured.Unstructured) bool {
	holdsIt := func(obj *unstructured.Unstructured) bool {
		return obj.GetKind() != "Secret" && strings.Contains(golden.JSON(obj.Object), value)
	}
	isNamedSo := func(obj *unstructured.Unstructured) bool { return strings.Contains(obj.GetName(), value) }
	return slices.ContainsFunc(given, holdsIt) || slices.ContainsFunc(cluster, isNamedSo)
}

func formsOf(value string) []string {
	trimmed := strings.TrimSpace(value)
	quoted, raw := strconv.Quote(trimmed), []byte(trimmed)
	return []string{
		trimmed, quoted[1 : len(quoted)-1], url.QueryEscape(trimmed),
		hex.EncodeToString(raw), strings.Trim(fmt.Sprintf("%d", raw), "[]"),
		base64.RawStdEncoding.EncodeToString([]byte(value)), base64.RawStdEncoding.EncodeToString(raw),
	}
}

// watchRecorders returns a function that takes the events from Setup.Events,
// and from the FakeRecorders in the reconciler's exported fields.
func watchRecorders(s *Setup) (take func() []string) {
	var channels []<-chan string
	newReconciler := s.New
	s.New = func(c client.Client, clk clock.PassiveClock) reconcile.Reconciler {
		r := newReconciler(c, clk)
		channels = []<-chan string{s.Events}
		eachPart(r, func(v reflect.Value) {
			// client-go has one for each of the two APIs of events.
			isRecorder := v.Type().Name() == "FakeRecorder" && strings.HasPrefix(v.Type().PkgPath(), "k8s.io/client-go/")
			if isRecorder && v.CanInterface() {
				channels = append(channels, v.FieldByName("Events").Interface().(chan string))
			}
		})
		return r
	}
	return func() (events []string) {
		for _, channel := range channels {
			for range len(channel) {
				select {
				case event := <-channel:
					events = append(events, event)
				default: // the test reads it too
				}
			}
		}
		return events
	}
}
