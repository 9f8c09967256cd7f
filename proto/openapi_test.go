package proto

import (
	"encoding/json"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A new .proto file can become the first, and openapi.yaml must then name it.
func TestTheDocumentHasItsTitleAndItsKey(t *testing.T) {
	var document struct {
		Info     struct{ Title string }
		Security []json.RawMessage
	}
	text, err := OpenAPI()
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &document))
	assert.Equal(t, "Eclusa", document.Info.Title)
	assert.NotEmpty(t, document.Security)
}

func TestTheFileRoutesNameOnlyDefinitionsThatExist(t *testing.T) {
	var document struct{ Definitions map[string]json.RawMessage }
	require.NoError(t, json.Unmarshal(generated, &document))
	references := regexp.MustCompile(`#/definitions/(\w+)`).FindAllStringSubmatch(string(fileRoutes), -1)
	require.NotEmpty(t, references)
	for _, reference := range references {
		assert.NotNil(t, document.Definitions[reference[1]], reference[0])
	}
}
