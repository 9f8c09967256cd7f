package harness

import (
	"io"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// balance returns an address that gives each connection to the next of the servers that are up.
func balance(t testing.TB, up func() []string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for n := 0; ; n++ {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			if urls := up(); len(urls) > 0 {
				go forward(client, strings.TrimPrefix(urls[n%len(urls)], "http://"))
			} else {
				_ = client.Close()
			}
		}
	}()
	return "http://" + listener.Addr().String()
}

func forward(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(client, server)
}
