package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/eclusa-data/eclusa/internal/freeport"
)

var errNotInstalled = errors.New("PostgreSQL is not installed")

type server struct {
	url url.URL
	// lifeline is never closed: the server stops when this process's end closes it.
	lifeline *os.File
}

// supervise runs the server until its input ends, as it does however the test process dies.
const supervise = `"$@" >log 2>&1 & read -r _; kill -QUIT $!; wait; rm -rf "$PWD"`

func findPrograms() (dir string, err error) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(found) > 0 {
		return filepath.Dir(found[len(found)-1]), nil
	}
	initdb, err := exec.LookPath("initdb")
	if err != nil {
		return "", errNotInstalled
	}
	return filepath.Dir(initdb), nil
}

// account is who runs the server, which refuses to be root. It is nil for the present user.
func account() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, uidErr := strconv.ParseInt(nobody.Uid, 10, 64)
	gid, gidErr := strconv.ParseInt(nobody.Gid, 10, 64)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}

func start() (_ *server, err error) {
	programs, err := findPrograms()
	if err != nil {
		return nil, err
	}
	owner, err := account()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "eclusa-postgres-")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(dir)
		}
	}()
	password, passwordFile := rand.Text(), filepath.Join(dir, "password")
	if err := os.WriteFile(passwordFile, []byte(password), 0o600); err != nil {
		return nil, err
	}
	if owner != nil {
		uid, gid := int(owner.Uid), int(owner.Gid)
		if err := errors.Join(os.Chown(dir, uid, gid), os.Chown(passwordFile, uid, gid)); err != nil {
			return nil, err
		}
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(context.Background(), name, args...)
		// In a group of its own, the supervisor outlives an interrupt and cleans up.
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: owner, Setpgid: true}
		return cmd
	}
	initdb := command(filepath.Join(programs, "initdb"), "--pgdata=data", "--username=eclusa", "--pwfile=password",
		"--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync")
	if output, err := initdb.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("initdb: %w\n%s", err, output)
	}

	port, err := freeport.Reserve()
	if err != nil {
		return nil, err
	}
	input, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	supervisor := command("sh", "-c", supervise, "sh", filepath.Join(programs, "postgres"), "-D", "data", "-p", strconv.Itoa(port),
		"--listen_addresses=127.0.0.1", "--unix_socket_directories=", "--max_connections=400", "--shared_buffers=32MB",
		"--fsync=off", "--full_page_writes=off", "--dynamic_shared_memory_type=mmap")
	supervisor.Stdin = input
	if err := supervisor.Start(); err != nil {
		return nil, errors.Join(err, lifeline.Close())
	}
	s := &server{lifeline: lifeline, url: url.URL{
		Scheme: "postgres", User: url.UserPassword("eclusa", password), Host: "127.0.0.1:" + strconv.Itoa(port), Path: "/postgres", RawQuery: "sslmode=disable",
	}}
	if err := s.waitUntilReady(); err != nil {
		log, _ := os.ReadFile(filepath.Join(dir, "log"))
		return nil, errors.Join(fmt.Errorf("%w\n%s", err, log), lifeline.Close())
	}
	return s, nil
}

func (s *server) waitUntilReady() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for {
		conn, err := pgx.Connect(ctx, s.url.String())
		if err == nil {
			return conn.Close(ctx)
		}
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			return err
		}
	}
}
