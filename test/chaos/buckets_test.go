package chaos

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/bucket"
	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
	"github.com/eclusa-data/eclusa/test/harness"
)

const agentFolder = "agent/protheus/delta/intake/"

// A dropper puts a whole file in a tenant's bucket.
type dropper func(name string, metadata map[string]string, content []byte) error

// connect makes the connection "erp", whose buckets are folders, or in Cloud Storage on a cluster.
func connect(fleet *harness.Fleet, tenants []*tenant) {
	root, drafts := fleet.T.TempDir(), fleet.T.TempDir()
	where := []string{"--provider", "folder", "--root", root}
	if fleet.Cluster != nil {
		where = []string{"--customer-project", "customer-erp"}
	}
	fleet.Run("load", "enable")
	fleet.Run(append([]string{"load", "create", "erp", "--preset", "smartlink", "--bucket-template", "in-{tenantId}"}, where...)...)
	for _, t := range tenants {
		identity := &pb.Tenant{}
		t.api.OK("GET", "/api/v1/tenant", "", identity)
		name := "in-" + identity.Id
		if fleet.Cluster == nil {
			dir := filepath.Join(root, name, agentFolder)
			require.NoError(fleet.T, os.MkdirAll(dir, 0o700))
			t.bucket = folderDropper(dir, filepath.Join(drafts, name))
			continue
		}
		fleet.Cluster.Storage.CreateBucket(name)
		t.bucket = func(file string, metadata map[string]string, content []byte) error {
			fleet.Cluster.Storage.Put(name, agentFolder+file, metadata, content)
			return nil
		}
	}
}

func folderDropper(dir, draft string) dropper {
	place := func(name string, content []byte) error {
		return errors.Join(os.WriteFile(draft, content, 0o600), os.Rename(draft, filepath.Join(dir, name)))
	}
	return func(name string, metadata map[string]string, content []byte) error {
		text, err := json.Marshal(metadata)
		return errors.Join(err, place(name+bucket.MetadataSuffix, text), place(name, content))
	}
}
