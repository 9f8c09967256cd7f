package temporalserver

import (
	"fmt"
	"net"
	"strconv"

	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/temporal"

	"github.com/eclusa-data/eclusa/internal/freeport"
)

const loopback = "127.0.0.1"

type servicePorts map[primitives.ServiceName]int

// reservePorts finds a free port for each service. The server takes numbers, not
// listeners, and ends the process if one has been taken in the meantime.
func reservePorts() (servicePorts, error) {
	ports := servicePorts{}
	for _, name := range temporal.DefaultServices {
		port, err := freeport.Reserve()
		if err != nil {
			return nil, fmt.Errorf("reserve a port: %w", err)
		}
		ports[primitives.ServiceName(name)] = port
	}
	return ports, nil
}

func (p servicePorts) address(service primitives.ServiceName) string {
	return net.JoinHostPort(loopback, strconv.Itoa(p[service]))
}

// hosts stands in for gossip membership, which keeps its members in the
// database and would look for those of a killed process on the next start.
func (p servicePorts) hosts() map[primitives.ServiceName]static.Hosts {
	hosts := map[primitives.ServiceName]static.Hosts{}
	for service := range p {
		hosts[service] = static.SingleLocalHost(p.address(service))
	}
	return hosts
}
