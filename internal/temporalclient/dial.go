// Package temporalclient connects to a Temporal cluster, and prepares its namespace.
package temporalclient

import (
	"context"
	"crypto/tls"
	"fmt"

	"go.temporal.io/sdk/client"
	"go.uber.org/zap"

	"github.com/eclusa-data/eclusa/internal/certs"
	"github.com/eclusa-data/eclusa/internal/secret"
)

// DefaultNamespace is where Eclusa's workflows live, unless a setting names another.
const DefaultNamespace = "eclusa"

// Config says how to reach a frontend.
type Config struct {
	Address, Namespace string
	// Local is set for a server on this machine, to which compressing calls only costs time.
	Local bool
	// TLS turns on the three that follow: whom to trust, the name to expect, and our own certificate.
	TLS                bool
	CAFile, ServerName string
	Certificate        certs.Files
	// APIKey, if set, is asked for each call, so that a key can be rotated.
	APIKey func() (secret.Text, error)
	// Installation is whatever all the processes of one installation have in common, and those of others lack.
	Installation []string
	// Metrics may be nil.
	Metrics client.MetricsHandler
}

// Dial returns once the frontend has answered.
func Dial(ctx context.Context, config Config, log *zap.Logger) (client.Client, error) {
	options := client.Options{
		HostPort: config.Address, Namespace: config.Namespace, Identity: identity(config.Installation),
		Logger: sdkLogger{log.Sugar()}, MetricsHandler: config.Metrics,
		ConnectionOptions: client.ConnectionOptions{TLSDisabled: !config.TLS},
	}
	if config.Local {
		options.ConnectionOptions.GrpcCompression = &client.GrpcCompressionNone{}
	}
	var err error
	if config.TLS {
		if options.ConnectionOptions.TLS, err = config.tls(log); err != nil {
			return nil, err
		}
	}
	if config.APIKey != nil {
		options.Credentials = client.NewAPIKeyDynamicCredentials(func(context.Context) (string, error) {
			key, err := config.APIKey()
			return key.Reveal(), err
		})
	}
	c, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("connect to Temporal at %s: %w", config.Address, err)
	}
	return c, nil
}

func (c Config) tls(log *zap.Logger) (*tls.Config, error) {
	authorities, err := certs.Authorities(c.CAFile)
	if err != nil {
		return nil, fmt.Errorf("temporal-ca: %w", err)
	}
	config := &tls.Config{RootCAs: authorities, ServerName: c.ServerName}
	if c.Certificate.IsSet() {
		pair, err := certs.Load(c.Certificate, log)
		if err != nil {
			return nil, fmt.Errorf("temporal-cert and temporal-key: %w", err)
		}
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return pair.Current(), nil }
	}
	return config, nil
}
