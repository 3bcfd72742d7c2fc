package redact

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

// collectMessages adds the value of each field under n whose name ends in "message".
func collectMessages(n *yaml.Node, messages map[string]bool) {
	for i, child := range n.Content {
		isValue := n.Kind == yaml.MappingNode && i%2 == 1
		if isValue && child.Kind == yaml.ScalarNode && strings.HasSuffix(strings.ToLower(n.Content[i-1].Value), "message") {
			messages[child.Value] = true
		}
		collectMessages(child, messages)
	}
}

// The corpus is a directory of real dumps that lies beside the checkout. None of its messages holds a secret.
func TestRedactionLeavesRealMessagesAlone(t *testing.T) {
	files, err := filepath.Glob(filepath.Join("..", "..", "..", "..", "shared", "corpus", "*", "*"))
	require.NoError(t, err)
	if len(files) == 0 {
		t.Skip("no real dumps")
	}
	messages := map[string]bool{}
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
			var document yaml.Node
			err := decoder.Decode(&document)
			if errors.Is(err, io.EOF) {
				break
			}
			require.NoError(t, err, file)
			collectMessages(&document, messages)
		}
	}
	require.NotEmpty(t, messages)
	for message := range messages {
		assert.Equal(t, message, Secrets(message))
	}
	t.Logf("%d distinct messages in %d files", len(messages), len(files))
}
