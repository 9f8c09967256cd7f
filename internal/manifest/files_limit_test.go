package manifest

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAManifestCountsWithItsScripts(t *testing.T) {
	_, _, err := ReadFiles(func(path string) ([]byte, error) {
		if path == "pipelines.json" {
			return []byte(`{"pipelines": [{"processScript": "a.csql", "outputDataModelName": "a"}]}`), nil
		}
		return bytes.Repeat([]byte(" "), maxFilesBytes), nil
	}, "pipelines.json")
	assert.ErrorContains(t, err, "may total 32 MiB")
}
