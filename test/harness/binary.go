// Package harness drives the real binary for the end-to-end tests and the benchmarks.
package harness

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Root returns the repository's folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Example returns the folder of the first example.
func Example() string { return filepath.Join(Root(), "examples", "first-pipeline") }

// built costs little when a program is up to date, as it is under `make test`.
func built(name string) func() (string, error) {
	return sync.OnceValues(func() (string, error) {
		if output, err := exec.Command("make", "-C", Root(), "bin/"+name).CombinedOutput(); err != nil {
			return "", fmt.Errorf("make bin/%s: %w\n%s", name, err, output)
		}
		return filepath.Join(Root(), "bin", name), nil
	})
}

var binary, temporald = built("eclusa"), built("temporald")

// Install is an installation of a test's own.
type Install struct {
	T   testing.TB
	Dir string
	// Env holds extra NAME=value settings for each command.
	Env []string
	// Cluster is nil if the installation is embedded.
	Cluster *Cluster
}

// setUp is how the tests are run: "" for embedded, "cluster", or "faulty" for a cluster in which things go wrong.
var setUp = os.Getenv("ECLUSA_TEST_SETUP")

// Faulty reports whether faults are injected, which a server may rightly warn of.
func Faulty() bool { return setUp == "faulty" }

// NewInstall returns an empty installation, of the kind that ECLUSA_TEST_SETUP names.
func NewInstall(t testing.TB) *Install {
	require.Contains(t, []string{"", "cluster", "faulty"}, setUp, "ECLUSA_TEST_SETUP")
	if test, ok := t.(*testing.T); ok && setUp != "" {
		test.Parallel() // Most of a cluster test's time is spent waiting for a dead worker to be noticed.
	}
	i := &Install{T: t, Dir: filepath.Join(t.TempDir(), "data")}
	if setUp != "" {
		i.Cluster = newCluster(t, i.Dir)
	}
	if Faulty() {
		i.Cluster.misbehave(t)
	}
	return i
}

// NewEmbedded is NewInstall for a test of what only the embedded stack does.
func NewEmbedded(t testing.TB) *Install {
	if setUp != "" {
		t.Skip("it is about the embedded stack")
	}
	return NewInstall(t)
}

// NewCluster is NewInstall for a test of what only a cluster does.
func NewCluster(t testing.TB) *Install {
	if setUp == "" {
		t.Skip("it is about a cluster")
	}
	return NewInstall(t)
}

// process prepares a command that sees none of the developer's own settings.
func (i *Install) process(args ...string) *exec.Cmd {
	path, err := binary()
	require.NoError(i.T, err)
	cmd := exec.Command(path, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "ECLUSA_") })
	// The weekly consolidation would otherwise fall into some test's count of tasks or rows.
	notToday := fmt.Sprintf("ECLUSA_CONSOLIDATION_CRON=0 0 2 ? * %d", (time.Now().Weekday()+3)%7+1)
	cmd.Env = append(append(cmd.Env, "ECLUSA_DATA_DIR="+i.Dir, "ECLUSA_CONFIG="+os.DevNull, notToday), i.Env...)
	return cmd
}

// Command prepares a client command. On a cluster it acts as the operator, through the running gateways.
func (i *Install) Command(args ...string) *exec.Cmd {
	cmd := i.process(args...)
	if i.Cluster != nil {
		cmd.Env = append(cmd.Env, "ECLUSA_SERVER="+i.Cluster.serving.Load().URL, "ECLUSA_API_KEY="+operatorKey)
	}
	return cmd
}

// Try runs a command and returns what it printed.
func (i *Install) Try(args ...string) (stdout, stderr string, err error) {
	if i.Cluster != nil {
		defer i.Cluster.lend(i, args)()
	}
	var out, errOut bytes.Buffer
	cmd := i.Command(args...)
	cmd.Stdout, cmd.Stderr = &out, &errOut
	err = cmd.Run()
	return out.String(), errOut.String(), err
}

// Run runs a command that must succeed, and returns its standard output.
func (i *Install) Run(args ...string) string {
	i.T.Helper()
	stdout, stderr, err := i.Try(args...)
	require.NoError(i.T, err, "eclusa %s\n%s%s", strings.Join(args, " "), stdout, stderr)
	return stdout
}

// Fail runs a command that must fail, and returns its standard error.
func (i *Install) Fail(args ...string) string {
	i.T.Helper()
	stdout, stderr, err := i.Try(args...)
	require.Error(i.T, err, "eclusa %s\n%s%s", strings.Join(args, " "), stdout, stderr)
	return stderr
}

// Key makes an API key. More arguments go to the command.
func (i *Install) Key(role string, more ...string) string {
	i.T.Helper()
	if at := slices.Index(more, "--tenant"); at >= 0 && i.Cluster != nil {
		_, _, _ = i.Try("tenant", "create", more[at+1]) // A data directory's commands make a tenant on first use.
	}
	return strings.TrimSpace(i.Run(append([]string{"key", "create", "--role", role}, more...)...))
}

// Folder writes files into a new folder, on top of copies of other folders.
func Folder(t testing.TB, files map[string]string, bases ...string) string {
	dir := t.TempDir()
	for _, base := range bases {
		require.NoError(t, os.CopyFS(dir, os.DirFS(base)))
	}
	for name, content := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	}
	return dir
}
