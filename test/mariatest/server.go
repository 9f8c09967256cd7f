package mariatest

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/eclusa-data/eclusa/internal/freeport"
)

var errNotInstalled = errors.New("MariaDB is not installed")

type server struct {
	address, password, certificate string
	// lifeline is never closed: the server stops when this process's end closes it.
	lifeline *os.File
}

// supervise runs the server until its input ends, as it does however the test process dies.
const supervise = `"$@" >log 2>&1 & read -r _; kill -KILL $!; wait; rm -rf "$PWD"`

func start() (_ *server, err error) {
	program, err := exec.LookPath("mariadbd")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/mariadbd")
	}
	install, installErr := exec.LookPath("mariadb-install-db")
	if err != nil || installErr != nil {
		return nil, errNotInstalled
	}
	owner, err := user.Current()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "eclusa-mariadb-")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(dir)
		}
	}()
	s := &server{password: rand.Text()}
	certificate, key := Certificate("127.0.0.1")
	s.certificate = string(certificate)
	for name, content := range map[string][]byte{
		"cert.pem": certificate, "key.pem": key,
		"init.sql": fmt.Appendf(nil, "CREATE USER eclusa IDENTIFIED BY '%s';\nGRANT ALL ON *.* TO eclusa WITH GRANT OPTION;\n", s.password),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return nil, err
		}
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(context.Background(), name, args...)
		// In a group of its own, the supervisor outlives an interrupt and cleans up.
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Setpgid: true}
		return cmd
	}
	options := []string{"--no-defaults", "--datadir=" + dir + "/data", "--skip-name-resolve", "--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0"}
	if output, err := command(install, append(options, "--skip-test-db")...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("mariadb-install-db: %w\n%s", err, output)
	}

	port, err := freeport.Reserve()
	if err != nil {
		return nil, err
	}
	s.address = "127.0.0.1:" + strconv.Itoa(port)
	input, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	supervisor := command("sh", append([]string{"-c", supervise, "sh", program}, append(options,
		"--user="+owner.Username, "--bind-address=127.0.0.1", "--port="+strconv.Itoa(port), "--socket="+dir+"/socket",
		"--init-file="+dir+"/init.sql", "--ssl-cert="+dir+"/cert.pem", "--ssl-key="+dir+"/key.pem", "--default-time-zone=-03:00")...)...)
	supervisor.Stdin, s.lifeline = input, lifeline
	if err := supervisor.Start(); err != nil {
		return nil, errors.Join(err, lifeline.Close())
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if err = s.execute("", "DO 1"); err == nil {
			return s, nil
		}
		if time.Now().After(deadline) {
			log, _ := os.ReadFile(filepath.Join(dir, "log"))
			return nil, errors.Join(fmt.Errorf("%w\n%s", err, log), lifeline.Close())
		}
	}
}

// Certificate makes a self-signed one for a name or an IP address, in PEM.
func Certificate(host string) (certificate, key []byte) {
	// With these arguments, nothing here fails.
	private, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: host}, DNSNames: []string{host}, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
	}
	if ip := net.ParseIP(host); ip != nil {
		template.DNSNames, template.IPAddresses = nil, []net.IP{ip}
	}
	signed, _ := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	encoded, _ := x509.MarshalPKCS8PrivateKey(private)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded})
}
