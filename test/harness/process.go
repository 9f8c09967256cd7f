package harness

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// process is a command that serves until it is stopped.
type process struct {
	cmd *exec.Cmd
	// urls are the addresses that it printed when it was ready.
	urls []string
}

// start returns once a command has printed some http addresses, or has ended. Its log is added to a file.
func start(cmd *exec.Cmd, logPath string, addresses int) (*process, error) {
	stdout, err := launch(cmd, logPath)
	if err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, urls: readURLs(stdout, addresses)}
	if p.urls == nil {
		return nil, fmt.Errorf("%s did not start: %w", cmd, cmd.Wait())
	}
	return p, nil
}

func launch(cmd *exec.Cmd, logPath string) (stdout io.Reader, err error) {
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stderr = log
	if stdout, err = cmd.StdoutPipe(); err != nil {
		return nil, err
	}
	return stdout, cmd.Start()
}

// readURLs returns nil if the output ends before it has given them all.
func readURLs(stdout io.Reader, count int) (urls []string) {
	for lines := bufio.NewScanner(stdout); len(urls) < count; {
		if !lines.Scan() {
			return nil
		}
		if _, address, found := strings.Cut(lines.Text(), "http://"); found {
			urls = append(urls, "http://"+strings.Fields(address)[0])
		}
	}
	return urls
}

func (p *process) kill() {
	if p.cmd.ProcessState == nil {
		_ = p.cmd.Process.Kill()
		_ = p.cmd.Wait()
	}
}

func (p *process) stop() error {
	if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	return p.cmd.Wait()
}
