// Package freeport finds a port for a server that takes a number, and not a listener.
package freeport

import (
	"context"
	"net"
)

// Reserve returns a loopback port that it has left in TIME_WAIT. For the next minute,
// Linux gives that port to nobody who asks for a free one, yet lets it be bound by number.
func Reserve() (port int, err error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	dialed, err := new(net.Dialer).DialContext(context.Background(), "tcp", listener.Addr().String())
	if err != nil {
		return 0, err
	}
	defer dialed.Close()
	accepted, err := listener.Accept()
	if err != nil {
		return 0, err
	}
	defer accepted.Close() // The side that closes first is the one that waits.
	return listener.Addr().(*net.TCPAddr).Port, nil
}
