package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/googleapis/gax-go/v2"

	"github.com/eclusa-data/eclusa/internal/datadir"
)

// hostPoll is how often a command looks again at a host that is starting or stopping.
const hostPoll = 25 * time.Millisecond

// local is the stack on the data directory, whichever process runs it.
type local struct {
	dir     datadir.Dir
	address string
	site    string
	leave   func() error
}

// joinLocal uses the directory's host, or becomes it until leave is called.
func (a *app) joinLocal(ctx context.Context) (local, error) {
	dir, host, other, leave, err := a.findHost(ctx)
	switch {
	case err != nil:
		return local{}, err
	case host != nil:
		return a.hostBriefly(ctx, host)
	}
	return local{dir: dir, address: other.Address, site: other.Site, leave: leave}, nil
}

// findHost makes this process the directory's host, or else the other one's guest until leave is called.
func (a *app) findHost(ctx context.Context) (dir datadir.Dir, host *datadir.Host, other datadir.Announcement, leave func() error, err error) {
	dir, err = datadir.Open(a.dataDir)
	for err == nil {
		if leave, err = dir.Visit(); err != nil {
			break
		}
		if host, other, err = dir.Claim(); err == nil && other.Address != "" {
			return dir, nil, other, leave, nil
		}
		if err = errors.Join(err, leave()); err != nil || host != nil {
			break
		}
		err = gax.Sleep(ctx, hostPoll)
	}
	return dir, host, other, nil, err
}

func (a *app) hostBriefly(ctx context.Context, host *datadir.Host) (local, error) {
	config, err := a.stackConfig(a.Stderr, "error")
	if err == nil && (!config.CatalogURL.IsEmpty() || config.Temporal.Address != "") {
		// For the length of one command, it would take a share of everyone's tasks.
		err = fmt.Errorf("catalog-url or temporal-address is set, and no server runs on %s: name a gateway with --server, or start `eclusa serve`", host.Dir)
	}
	if err != nil {
		return local{}, errors.Join(err, host.Release())
	}
	config.Listen, config.WebListen, config.Temporary = "127.0.0.1:0", defaultWebListen, true
	stack, stop, err := a.startHosting(ctx, host, config)
	if err != nil {
		return local{}, err
	}
	return local{dir: host.Dir, address: stack.Addresses().Local, leave: stop}, nil
}

// startHosting starts the stack and announces it. It releases the host if it fails.
func (a *app) startHosting(ctx context.Context, host *datadir.Host, config StackConfig) (stack Stack, stop func() error, err error) {
	config.Role, config.Dir, config.SpoolDir = Serve, host.Dir, host.Dir.Spool()
	// Temporal would not say that it lacks room, but wait.
	if err = host.Dir.Disk().Check(); err == nil {
		err = host.Stamp()
	}
	if err == nil {
		stack, err = a.StartStack(ctx, config)
	}
	if err != nil {
		return nil, nil, errors.Join(err, host.Release())
	}
	stop = func() error {
		err := host.Withdraw()
		if config.Temporary {
			err = errors.Join(err, host.AwaitGuests())
		}
		return errors.Join(err, stack.Close(), host.Release())
	}
	announcement := datadir.Announcement{Address: reachable(stack.Addresses().Local), Temporary: config.Temporary, Backup: stack.Addresses().Backup}
	if !config.Temporary {
		announcement.Site = mainURL(config, stack)
	}
	if err := host.Announce(announcement); err != nil {
		return nil, nil, errors.Join(err, stop())
	}
	return stack, stop, nil
}

// reachable turns "every interface" into loopback.
func reachable(address string) string {
	if host, port, err := net.SplitHostPort(address); err == nil && net.ParseIP(host).IsUnspecified() {
		return net.JoinHostPort("127.0.0.1", port)
	}
	return address
}
