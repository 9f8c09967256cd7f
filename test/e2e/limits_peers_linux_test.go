package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/test/harness"
)

// serveBombs is an API and a Git server whose answers are all past a limit.
func serveBombs(t *testing.T) *httptest.Server {
	spaces := gzipped(t, strings.Repeat(" ", 1<<20))
	endless := func(w http.ResponseWriter, start string) {
		w.Header().Set("Content-Encoding", "gzip")
		for _, err := io.WriteString(w, start); err == nil; {
			_, err = io.WriteString(w, spaces)
		}
	}
	const noCommonCommit = "0008NAK\n"
	packStart := gzipped(t, noCommonCommit+"PACK")

	mux := http.NewServeMux()
	mux.HandleFunc("/endless", func(w http.ResponseWriter, _ *http.Request) { endless(w, "") })
	mux.HandleFunc("/tiny", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "[{}"+strings.Repeat(",{}", 20<<20)+"]")
	})
	mux.HandleFunc("/{repository}/info/refs", func(w http.ResponseWriter, _ *http.Request) {
		_ = pktline.NewEncoder(w).EncodeString("# service=git-upload-pack\n", "", strings.Repeat("1", 40)+" HEAD\x00ofs-delta\n", "")
	})
	mux.HandleFunc("/endless.git/git-upload-pack", func(w http.ResponseWriter, _ *http.Request) { endless(w, packStart) })
	mux.HandleFunc("/packed.git/git-upload-pack", func(w http.ResponseWriter, _ *http.Request) {
		const oneObject, blobOf4GiB = "PACK\x00\x00\x00\x02\x00\x00\x00\x01", "\xb0\x80\x80\x80\x80\x01"
		_, _ = io.WriteString(w, noCommonCommit+oneObject+blobOf4GiB)
	})
	peer := httptest.NewServer(mux)
	t.Cleanup(peer.Close)
	return peer
}

// announce returns the answer to a PUT that states a size, and sends no body.
func announce(t *testing.T, api harness.API, path string, size int64) string {
	host := strings.TrimPrefix(api.URL, "http://")
	connection, err := net.Dial("tcp", host)
	require.NoError(t, err)
	defer connection.Close()
	_, err = fmt.Fprintf(connection, "PUT %s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n", path, host, api.Key, size)
	require.NoError(t, err)
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	require.NoError(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(answer)
}
