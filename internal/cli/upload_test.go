package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/upload"
)

func TestUploadsAreNamedFromTheFolderThatHoldsThemAll(t *testing.T) {
	for paths, want := range map[string]string{
		"data/sales.csv":                      "sales.csv",
		"data/sales1.csv ./data/sales2.csv":   "sales1.csv sales2.csv",
		"data/01/sales.csv data/02/sales.csv": "01/sales.csv 02/sales.csv",
		"-":                                   "stdin",
	} {
		names, err := uploadNames(strings.Fields(paths))
		require.NoError(t, err)
		assert.Equal(t, strings.Fields(want), names)
	}
}

func TestAnUploadPastALimitIsNotSent(t *testing.T) {
	half := filepath.Join(t.TempDir(), "sparse.csv")
	require.NoError(t, os.WriteFile(half, nil, 0o600))
	require.NoError(t, os.Truncate(half, upload.MaxBytes/2))
	assert.NoError(t, checkUploadSize([]string{half, half, "-"}))
	assert.ErrorIs(t, checkUploadSize([]string{half, half, half}), upload.ErrTooLarge)
	assert.ErrorIs(t, checkUploadSize(make([]string, upload.MaxFiles+1)), upload.ErrTooMany)
}
