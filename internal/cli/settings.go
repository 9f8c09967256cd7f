package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"go.yaml.in/yaml/v3"

	"github.com/eclusa-data/eclusa/internal/certs"
	"github.com/eclusa-data/eclusa/internal/egress"
)

// settings come from flags, then ECLUSA_* variables, then the config file.
type settings struct {
	consolidationCron, consolidationZone     string
	config, dataDir, tenant, server, apiKey  string
	listen, webListen, memoryLimit, logLevel string
	spillLimit, allowAddresses               string
	serverCA, spoolDir                       string
	workerListen, metricsListen              string
	certificate                              certs.Files
	backends                                 backendSettings
	prices                                   priceSettings
	secrets                                  map[string]secretSource
	drainDelay, drainTimeout                 time.Duration
	queryTimeout                             time.Duration
	requestRate                              int
	json, localTLS                           bool
}

var settingNames = slices.Concat(secretNames, fileSettings(), priceNames, []string{
	"allow-addresses", "bigquery-dataset-prefix", "bigquery-endpoint", "bigquery-location", "bigquery-project", "bigquery-tenant-account",
	"consolidation-cron", "consolidation-zone", "data-dir", "drain-delay", "drain-timeout", "landing", "listen", "log-level", "max-bytes-billed",
	"memory-limit", "metrics-listen", "query-timeout", "request-rate", "server", "server-ca", "spill-limit", "spool-dir", "storage-account", "storage-endpoint", "storage-project",
	"temporal-address", "temporal-ca", "temporal-cert", "temporal-key", "temporal-namespace", "temporal-server-name", "temporal-tls", "temporal-web-url",
	"tenant", "tls-cert", "tls-key", "tls-local", "web-listen",
})

const (
	defaultListen, defaultWebListen, defaultWorkerListen = "127.0.0.1:8470", "127.0.0.1:8471", "127.0.0.1:8472"

	defaultRequestRate  = 20_000
	defaultDrainTimeout = 15 * time.Second
)

func variableOf(setting string) string {
	return "ECLUSA_" + strings.ToUpper(strings.ReplaceAll(setting, "-", "_"))
}

func (s *settings) declare(flags *pflag.FlagSet) {
	s.backends.declare()
	s.prices.declare(s.backends.flags)
	flags.StringVar(&s.config, "config", "", "config `file` (default eclusa/config.yaml in your configuration folder)")
	flags.StringVar(&s.dataDir, "data-dir", ".eclusa", "`folder` that holds all data")
	flags.StringVar(&s.tenant, "tenant", "", "`name` of the tenant to act on (default dev, or the API key's own)")
	flags.StringVar(&s.server, "server", "", "`URL` of a server, with its key in ECLUSA_API_KEY (default: the data directory's)")
	flags.StringVar(&s.serverCA, "server-ca", "", "PEM `file` of the authorities that sign the server's certificate (default: the system's)")
	flags.StringVar(&s.memoryLimit, "memory-limit", "1.5GiB", "`size` that one tenant's SQL may hold before it spills to disk")
	flags.StringVar(&s.spillLimit, "spill-limit", "20GiB", "`size` that one tenant's SQL may spill to disk")
	flags.DurationVar(&s.queryTimeout, "query-timeout", 5*time.Minute, "how long a query or script may run, outside pipelines")
	flags.StringVar(&s.allowAddresses, "allow-addresses", "", "comma-separated `list` of the private hosts, CIDR ranges and folders that API callers may name")
	flags.StringVar(&s.logLevel, "log-level", "", "debug, info, warn or error (default info for a server, otherwise error)")
	flags.BoolVar(&s.json, "json", false, "print JSON")
}

func (s *settings) settle(flags *pflag.FlagSet, getenv func(string) string) error {
	file, err := readConfig(cmp.Or(s.config, getenv("ECLUSA_CONFIG")))
	if err != nil {
		return err
	}
	variable := func(name string) string { return getenv(variableOf(name)) }
	for _, name := range settingNames {
		value := cmp.Or(variable(name), file[name])
		// The backends' settings hold for a command's own stack too, although it has no flags for them.
		if flag := cmp.Or(flags.Lookup(name), s.backends.flags.Lookup(name)); flag != nil && !flag.Changed && value != "" {
			if err := flag.Value.Set(value); err != nil {
				return fmt.Errorf("setting %s: %w", name, err)
			}
		}
	}
	s.secrets = findSecrets(variable, func(name string) string { return file[name] })
	key, err := s.secrets[apiKeySetting].read()
	s.apiKey = key.Reveal()
	return err
}

func readConfig(path string) (map[string]string, error) {
	optional := path == ""
	if optional {
		folder, _ := os.UserConfigDir() // with no home, there is no such file
		path = filepath.Join(folder, "eclusa", "config.yaml")
	}
	content, err := os.ReadFile(path)
	if optional && errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var values map[string]string
	if err == nil {
		err = yaml.Unmarshal(content, &values)
	}
	if err != nil {
		return nil, fmt.Errorf("config file %s: %w", path, err)
	}
	for name := range values {
		if !slices.Contains(settingNames, name) {
			return nil, fmt.Errorf("config file %s: unknown setting %q: use one of %s", path, name, strings.Join(slices.Sorted(slices.Values(settingNames)), ", "))
		}
	}
	return values, nil
}

func parseSize(setting, text string) (int64, error) {
	const least = 64 << 20
	size, err := humanize.ParseBytes(text)
	if err != nil || int64(size) < least {
		return 0, fmt.Errorf("%s %q: give a size of at least 64MiB, such as 4GiB", setting, text)
	}
	return int64(size), nil
}

// stackConfig holds the settings that every stack takes.
func (s *settings) stackConfig(logs io.Writer, defaultLevel string) (StackConfig, error) {
	memory, memoryErr := parseSize("memory-limit", s.memoryLimit)
	spill, spillErr := parseSize("spill-limit", s.spillLimit)
	prices, pricesErr := s.prices.resolve()
	if err := errors.Join(memoryErr, spillErr, pricesErr); err != nil {
		return StackConfig{}, err
	}
	if s.queryTimeout <= 0 {
		return StackConfig{}, errors.New("query-timeout: give a time above zero, such as 30s")
	}
	allowed, err := egress.Parse(s.allowAddresses)
	if err != nil {
		return StackConfig{}, fmt.Errorf("allow-addresses: %w", err)
	}
	level, err := zapcore.ParseLevel(cmp.Or(s.logLevel, defaultLevel))
	if err != nil {
		return StackConfig{}, fmt.Errorf("log-level %q: use debug, info, warn or error", s.logLevel)
	}
	format := zap.NewProductionEncoderConfig()
	format.EncodeTime = zapcore.ISO8601TimeEncoder
	encoder := zapcore.NewConsoleEncoder(format)
	if s.json {
		encoder = zapcore.NewJSONEncoder(format)
	}
	log := zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(logs)), level))
	if (s.certificate.Cert == "") != (s.certificate.Key == "") {
		return StackConfig{}, errors.New("tls-cert and tls-key: set both or neither")
	}
	backends, err := s.backends.resolve(s.secrets)
	return StackConfig{
		Backends: backends, Certificate: s.certificate, DrainTimeout: s.drainTimeout,
		MemoryLimit: memory, SpillLimit: spill, QueryTimeout: s.queryTimeout, Prices: prices, Egress: allowed, Log: log,
	}, err
}
