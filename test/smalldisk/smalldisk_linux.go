// Package smalldisk gives a test a file system of its own, which it can fill.
package smalldisk

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/test/missing"
)

const (
	insideVariable = "ECLUSA_TEST_SMALL_DISK"
	notPermitted   = "tmpfs may not be mounted"
)

// Disk is a tmpfs.
type Disk struct {
	t   *testing.T
	Dir string
}

// Run runs the rest of a top-level test in a new process, which has a mount namespace of its own.
// So only it and its children see the disk, and no mount outlives them.
func Run(t *testing.T, bytes int64, test func(Disk)) {
	if os.Getenv(insideVariable) != "" {
		d := Disk{t: t, Dir: t.TempDir()}
		if err := syscall.Mount("tmpfs", d.Dir, "tmpfs", 0, fmt.Sprintf("size=%d,mode=700", bytes)); err != nil {
			t.Skip(notPermitted, err)
		}
		t.Cleanup(func() { require.NoError(t, syscall.Unmount(d.Dir, syscall.MNT_DETACH)) })
		test(d)
		return
	}
	var output strings.Builder
	cmd := exec.Command(os.Args[0], "-test.v", "-test.timeout=8m", "-test.run=^"+t.Name()+"$")
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), insideVariable+"=1"), &output, &output
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	err := cmd.Run()
	if cmd.Process == nil || strings.Contains(output.String(), notPermitted) {
		missing.Skip(t, "support for mounts in a user namespace")
	}
	t.Log(output.String())
	require.NoError(t, err)
}

func (d Disk) ballast() string { return filepath.Join(d.Dir, "ballast") }

// Fill takes all the room but for some bytes.
func (d Disk) Fill(spare int64) {
	d.t.Helper()
	file, err := os.OpenFile(d.ballast(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	require.NoError(d.t, err)
	defer file.Close()
	for block := make([]byte, 1<<20); err == nil; {
		_, err = file.Write(block)
	}
	require.ErrorIs(d.t, err, syscall.ENOSPC)
	info, err := file.Stat()
	require.NoError(d.t, err)
	require.NoError(d.t, file.Truncate(max(0, info.Size()-spare)))
}

// Free gives the room back.
func (d Disk) Free() { require.NoError(d.t, os.Remove(d.ballast())) }
