package upload

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/bucket"
	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/medallion"
)

// receiveAfter receives one more file of an upload that has some already.
func receiveAfter(t *testing.T, earlier []catalog.UploadedFile, content io.Reader) error {
	landing, err := (&bucket.Opener{Dir: t.TempDir()}).Landing(t.Context(), catalog.NewID())
	require.NoError(t, err)
	_, err = Service{}.receive(t.Context(), landing, catalog.Upload{ID: "u", Files: earlier}, []medallion.Table{{}}, func(yield func(File, error) bool) {
		yield(File{Name: "last.csv", Content: content}, nil)
	})
	return err
}

// endless gives a byte after each pause.
type endless time.Duration

func (e endless) Read(p []byte) (int, error) {
	time.Sleep(time.Duration(e))
	return copy(p, "x"), nil
}

func TestAnUploadEndsAtItsLimits(t *testing.T) {
	const small = "v\nx\n"
	nearlyFull := []catalog.UploadedFile{{Bytes: MaxBytes / 2}, {Bytes: MaxBytes/2 - int64(len(small))}}
	assert.NoError(t, receiveAfter(t, nearlyFull, strings.NewReader(small)))
	assert.ErrorIs(t, receiveAfter(t, nearlyFull, endless(0)), ErrTooLarge)

	assert.NoError(t, receiveAfter(t, make([]catalog.UploadedFile, MaxFiles-1), strings.NewReader(small)))
	assert.ErrorIs(t, receiveAfter(t, make([]catalog.UploadedFile, MaxFiles), strings.NewReader(small)), ErrTooMany)

	synctest.Test(t, func(t *testing.T) {
		assert.ErrorContains(t, receiveAfter(t, nil, endless(time.Hour)), "took over 12 hours")
	})
}
