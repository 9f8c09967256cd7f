package harness

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

// Server is a running `eclusa serve`, or a cluster's gateways and workers behind one address.
type Server struct {
	*Install
	URL, WebURL string
	// Gateways are the addresses behind URL.
	Gateways []string
	logPath  string
	settings []string

	mu                sync.Mutex
	gateways, workers []*process
}

// Serve starts a server on free ports, and stops it when the test ends. Its arguments are flags with their values.
func (i *Install) Serve(args ...string) *Server {
	i.T.Helper()
	if i.Cluster != nil {
		return i.serveCluster(2, 2, args...)
	}
	s := i.newServer()
	p, err := start(i.process(append([]string{"serve", "--listen", "127.0.0.1:0", "--web-listen", "127.0.0.1:0"}, args...)...), s.logPath, 2)
	require.NoError(i.T, err)
	s.gateways, s.URL, s.WebURL, s.Gateways = []*process{p}, p.urls[0], p.urls[1], p.urls[:1]
	return s
}

func (i *Install) newServer() *Server {
	s := &Server{Install: i, logPath: filepath.Join(i.T.TempDir(), "server.log")}
	i.T.Cleanup(func() {
		s.Kill()
		if i.T.Failed() {
			i.T.Logf("server log:\n%s", s.Log())
		}
	})
	return s
}

func (i *Install) serveCluster(gateways, workers int, args ...string) *Server {
	i.T.Helper()
	s := i.newServer()
	for pair := range slices.Chunk(args, 2) {
		s.settings = append(s.settings, "ECLUSA_"+strings.ToUpper(strings.ReplaceAll(pair[0][2:], "-", "_"))+"="+pair[1])
	}
	s.gateways, s.workers = make([]*process, gateways), make([]*process, workers)
	var starting errgroup.Group
	starting.Go(func() error { return s.startAll("gateway", s.gateways) })
	starting.Go(func() error { return s.startAll("worker", s.workers) })
	require.NoError(i.T, starting.Wait())
	for _, gateway := range s.gateways {
		s.Gateways = append(s.Gateways, gateway.urls[0])
	}
	s.URL, s.WebURL = balance(i.T, func() []string { return s.Gateways }), i.Cluster.webURL
	i.Cluster.serving.Store(s)
	return s
}

func (s *Server) startAll(kind string, processes []*process) error {
	var starting errgroup.Group
	for n := range processes {
		cmd := s.process(kind, "--listen", "127.0.0.1:0")
		cmd.Env = slices.Concat(cmd.Env, s.Cluster.settings, s.settings)
		starting.Go(func() (err error) {
			processes[n], err = start(cmd, s.logPath, 1)
			return err
		})
	}
	return starting.Wait()
}

// ReplaceWorkers is kill -9 for a cluster's workers, after which new ones start.
func (s *Server) ReplaceWorkers() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, worker := range s.workers {
		worker.kill()
	}
	assert.NoError(s.T, s.startAll("worker", s.workers))
}

// PID returns the id of the server's process, or of a worker's.
func (s *Server) PID() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Concat(s.workers, s.gateways)[0].cmd.Process.Pid
}

// Log returns what the server has logged.
func (s *Server) Log() string {
	content, _ := os.ReadFile(s.logPath)
	return string(content)
}

// withdraw takes the processes that have not been stopped yet.
func (s *Server) withdraw() []*process {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Cluster != nil {
		s.Cluster.serving.CompareAndSwap(s, nil)
	}
	all := slices.DeleteFunc(slices.Concat(s.workers, s.gateways), func(p *process) bool { return p == nil })
	s.workers, s.gateways = nil, nil
	return all
}

// Kill is kill -9.
func (s *Server) Kill() {
	for _, p := range s.withdraw() {
		p.kill()
	}
}

// Stop asks for a clean stop, and returns the most memory that one process had held, as PeakMemory does.
func (s *Server) Stop() (peak int64) {
	s.T.Helper()
	var stopping errgroup.Group
	for _, p := range s.withdraw() {
		peak = max(peak, PeakMemory(p.cmd.Process.Pid)) // The figure at exit would start from this process's own.
		stopping.Go(p.stop)
	}
	require.NoError(s.T, stopping.Wait())
	return peak
}
