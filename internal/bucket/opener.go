package bucket

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"

	"cloud.google.com/go/storage"
	storagetransfer "cloud.google.com/go/storagetransfer/apiv1"
	"google.golang.org/api/option"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/eclusa-data/eclusa/internal/fault"
)

// Opener gives buckets by name. It opens Google's clients on first use, so that a process
// that reads only folders never looks for credentials.
type Opener struct {
	// Dir is the folder of the tenants' landing areas. It is empty where a folder will not do.
	Dir string
	// LandingURL, as gs://BUCKET/PREFIX, takes the place of Dir.
	LandingURL string
	// Endpoint, as http://HOST:PORT, stands in for Cloud Storage and Storage Transfer. It gets no credentials.
	Endpoint string
	// Project runs the transfers.
	Project string
	// Account is the service account that this process runs as, for customers to grant to.
	Account string

	mu        sync.Mutex
	storage   *storage.Client
	transfers *storagetransfer.Client
}

// Source opens a bucket that files come from. A folder is name within root, which the caller has vetted.
// A missing bucket shows on first use.
func (o *Opener) Source(ctx context.Context, provider Provider, root, name string) (Bucket, error) {
	if err := CheckName(provider, name); err != nil {
		return nil, err
	}
	if provider == Folder {
		return folder{parent: root, name: name}, nil
	}
	if landing, _, err := ParseURL(o.LandingURL); err == nil && landing == name {
		return nil, fault.Denied("gs://%s is where every tenant's files land, and cannot be a source", name)
	}
	return o.cloud(ctx, name, "")
}

// Landing opens a tenant's own area.
func (o *Opener) Landing(ctx context.Context, tenant string) (Bucket, error) {
	if err := errors.Join(CheckName(Folder, tenant), o.CanLand()); err != nil {
		return nil, err
	}
	if o.LandingURL == "" {
		return folder{parent: o.Dir, name: tenant, landing: true}, nil
	}
	name, prefix, err := ParseURL(o.LandingURL)
	if err != nil {
		return nil, err
	}
	return o.cloud(ctx, name, prefix+tenant+"/")
}

// CanLand says why files have nowhere to land, if they have not.
func (o *Opener) CanLand() error {
	if o.Dir == "" && o.LandingURL == "" {
		return fault.Precondition("batch loads and uploads into BigQuery need a landing bucket: an operator must set landing to gs://BUCKET/PREFIX on every gateway and worker")
	}
	return nil
}

// ParseURL splits gs://BUCKET/PREFIX. The prefix is empty or ends in a slash.
func ParseURL(text string) (name, prefix string, err error) {
	rest, ok := strings.CutPrefix(text, "gs://")
	// BigQuery takes * in an object's URI for a wildcard.
	if !ok || strings.ContainsAny(rest, "*\r\n") {
		return "", "", fault.Invalid("%q is not of the form gs://BUCKET/PREFIX", text)
	}
	name, prefix, _ = strings.Cut(rest, "/")
	if prefix = strings.Trim(prefix, "/"); prefix != "" {
		prefix += "/"
	}
	return name, prefix, CheckName(GCS, name)
}

func (o *Opener) cloud(ctx context.Context, name, prefix string) (Bucket, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.storage == nil {
		client, err := newStorageClient(context.WithoutCancel(ctx), o.Endpoint)
		if err != nil {
			return nil, noCredentials("Cloud Storage", err)
		}
		client.SetRetry(storage.WithMaxAttempts(attempts), storage.WithBackoff(o.pace().retry))
		o.storage = client
	}
	return gcs{handle: o.storage.Bucket(name), prefix: prefix}, nil
}

func (o *Opener) transferClient(ctx context.Context) (*storagetransfer.Client, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.transfers != nil {
		return o.transfers, nil
	}
	var options []option.ClientOption
	if o.Endpoint != "" {
		address, err := url.Parse(o.Endpoint)
		if err != nil {
			return nil, fmt.Errorf("storage endpoint: %w", err)
		}
		options = append(options, option.WithEndpoint(address.Host), option.WithoutAuthentication(),
			option.WithGRPCDialOption(grpc.WithTransportCredentials(insecure.NewCredentials())))
	}
	client, err := storagetransfer.NewClient(context.WithoutCancel(ctx), options...)
	if err != nil {
		return nil, noCredentials("Storage Transfer", err)
	}
	o.transfers = client
	return client, nil
}

func noCredentials(service string, err error) error {
	return fault.Precondition("%s needs Google credentials: attach a service account, or set GOOGLE_APPLICATION_CREDENTIALS (%v)", service, err)
}

// Close closes the clients that were opened.
func (o *Opener) Close() (err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.storage != nil {
		err = o.storage.Close()
	}
	if o.transfers != nil {
		err = errors.Join(err, o.transfers.Close())
	}
	return err
}
