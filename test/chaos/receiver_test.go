package chaos

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/eclusa-data/eclusa/internal/subscription"
)

// received is what one subscription was sent, by record id.
type received map[string]receivedRecord

type receivedRecord struct {
	// row is the last live version, even if the record has been deleted since.
	row
	sequence int64
}

// apply takes a record's new version, or nil for a deletion, as docs/subscriptions.md tells receivers to.
func (r received) apply(id string, sequence int64, next *row) error {
	last := r[id]
	switch {
	case sequence <= last.sequence:
		return nil
	case next == nil:
		last.Deleted = true
	case last.Deleted && next.Write <= last.Write:
		return fmt.Errorf("%w: %+v follows %+v", errRevived, *next, last.row)
	case next.Write < last.Write:
		return fmt.Errorf("%w: %+v follows %+v", errLost, *next, last.row)
	default:
		last.row = *next
	}
	r[id] = receivedRecord{last.row, sequence}
	return nil
}

// receiver is the webhooks' other end.
type receiver struct {
	t        *testing.T
	url      string
	progress *tally

	mu     sync.Mutex
	byPath map[string]received
}

func newReceiver(t *testing.T, progress *tally) *receiver {
	r := &receiver{t: t, progress: progress, byPath: map[string]received{}}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func hookPath(t *tenant, table *table) string { return "/" + t.name + "/" + table.name }

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var payload subscription.Payload
	if err := json.NewDecoder(request.Body).Decode(&payload); err != nil {
		w.WriteHeader(http.StatusBadRequest) // Its sender was killed.
		return
	}
	assert.NoError(r.t, r.store(request.URL.Path, payload.Changes), request.URL.Path)
	r.progress.add(webhookBatches)
	// Time for a kill between storing a batch and saying so.
	time.Sleep(30 * time.Millisecond)
}

func (r *receiver) store(path string, changes []subscription.Change) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byPath[path] == nil {
		r.byPath[path] = received{}
	}
	for _, change := range changes {
		var next *row
		if change.Record != nil {
			rows, err := decode(change.Record)
			if err != nil {
				return err
			}
			next = &rows[0]
		}
		if err := r.byPath[path].apply(change.RecordID, change.Sequence, next); err != nil {
			return err
		}
	}
	return nil
}

func (r *receiver) records(path string) (live []row) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, record := range r.byPath[path] {
		if !record.Deleted {
			live = append(live, record.row)
		}
	}
	return byKey(live)
}

func byKey(rows []row) []row {
	slices.SortFunc(rows, func(a, b row) int { return strings.Compare(a.Key, b.Key) })
	return rows
}
