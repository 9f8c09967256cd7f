package harness

import (
	"context"
	"fmt"
	"os/exec"
	"sync/atomic"
)

// Node is one process of an installation, which may be killed at any moment and started again.
// One goroutine at a time controls it.
type Node struct {
	// Kind is serve, gateway, worker or temporal.
	Kind    string
	command func() *exec.Cmd
	logPath string
	// addresses is how many it prints when it is ready.
	addresses int

	cmd          *exec.Cmd
	ready, ended chan struct{}
	urls         atomic.Pointer[[]string]
}

// Launch starts the process, and does not wait for it to be ready.
func (n *Node) Launch() error {
	cmd := n.command()
	stdout, err := launch(cmd, n.logPath)
	if err != nil {
		return err
	}
	n.cmd, n.ready, n.ended = cmd, make(chan struct{}), make(chan struct{})
	go func() {
		defer close(n.ended)
		if urls := readURLs(stdout, n.addresses); urls != nil {
			n.urls.Store(&urls)
			close(n.ready)
		}
		_ = cmd.Wait() // ProcessState has the outcome
		n.urls.Store(nil)
	}()
	return nil
}

// Await returns once the process is ready. It fails if the process or the context ends first.
func (n *Node) Await(ctx context.Context) error {
	select {
	case <-n.ready:
		return n.Check()
	case <-n.ended:
		return n.Check()
	case <-ctx.Done():
		return fmt.Errorf("%s is not ready: %w", n.Kind, context.Cause(ctx))
	}
}

// Ready reports whether the process has finished starting, and still runs.
func (n *Node) Ready() bool { return n.urls.Load() != nil }

// Check fails if the process has ended.
func (n *Node) Check() error {
	select {
	case <-n.ended:
		return fmt.Errorf("%s has ended: %s", n.Kind, n.cmd.ProcessState)
	default:
		return nil
	}
}

// Kill is kill -9.
func (n *Node) Kill() {
	if n.cmd != nil {
		n.urls.Store(nil) // Another program may get its port.
		_ = n.cmd.Process.Kill()
		<-n.ended
	}
}

// urlsOf lists, for a balancer, the first address of each node that is ready.
func urlsOf(nodes ...*Node) func() []string {
	return func() (up []string) {
		for _, node := range nodes {
			if urls := node.urls.Load(); urls != nil {
				up = append(up, (*urls)[0])
			}
		}
		return up
	}
}
