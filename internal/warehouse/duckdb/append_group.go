package duckdb

import (
	"context"
	"database/sql"
	"errors"
	"iter"
	"slices"
	"sync"

	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/warehouse"
)

// A small request costs less than its statement and its wait for the disk. So
// those that queue for a table share the transaction of the first to get it.
//
// Say A, B and C wait, and B repeats a key. The write takes counter 100:
//
//	A: 100    B: 101 and 102    C: 103
//
// Each is answered after the commit, as if it had been written alone.

// maxGroupedRecords is the most that a request may have to share a transaction.
const maxGroupedRecords = 2 * chunkRows

// peek reads a request's records if there are few. Otherwise all yields them from the first.
func peek(batches iter.Seq2[[]warehouse.Record, error]) (few []warehouse.Record, all iter.Seq2[[]warehouse.Record, error], stop func(), err error) {
	next, stop := iter.Pull2(batches)
	for len(few) <= maxGroupedRecords {
		batch, err, more := next()
		if err != nil || !more {
			return few, nil, stop, err
		}
		few = append(few, batch...)
	}
	first := few
	return nil, func(yield func([]warehouse.Record, error) bool) {
		for batch, err, more := first, error(nil), true; more && yield(batch, err); {
			batch, err, more = next()
		}
	}, stop, nil
}

// queuedAppend is a small request that waits for its table.
type queuedAppend struct {
	warehouse.Append
	records []warehouse.Record
	work    warehouse.Work

	// answered ends once receipt and err are set, which answer says.
	answered context.Context
	answer   func()
	receipt  warehouse.Receipt
	err      error
}

func (q *queuedAppend) fitsWith(other *queuedAppend) bool {
	same := func(a, b schema.Field) bool { return a.Name == b.Name && a.Type.Equal(b.Type) }
	return q.Table.Name == other.Table.Name && q.work == other.work && q.Verbatim == other.Verbatim &&
		slices.EqualFunc(q.Fields, other.Fields, same) && slices.EqualFunc(q.Table.Columns, other.Table.Columns, same)
}

// appendQueue holds a tenant's small requests in the order of their arrival.
type appendQueue struct {
	mu      sync.Mutex
	waiting []*queuedAppend
}

func (q *appendQueue) add(request *queuedAppend) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, request)
}

// take removes a request and the others that with picks. It returns none if the request was taken before.
func (q *appendQueue) take(request *queuedAppend, with func(*queuedAppend) bool) (taken []*queuedAppend) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !slices.Contains(q.waiting, request) {
		return nil
	}
	q.waiting = slices.DeleteFunc(q.waiting, func(other *queuedAppend) bool {
		if other != request && !with(other) {
			return false
		}
		taken = append(taken, other)
		return true
	})
	return taken
}

var errUnanswered = errors.New("the write that this request had joined broke off")

func (w *Warehouse) appendInGroup(ctx context.Context, db *database, request warehouse.Append, records []warehouse.Record) (warehouse.Receipt, error) {
	if err := ctx.Err(); err != nil {
		return warehouse.Receipt{}, err
	}
	own := &queuedAppend{Append: request, records: records, work: warehouse.WorkOf(ctx), err: errUnanswered}
	own.answered, own.answer = context.WithCancel(context.Background())
	defer own.answer()
	waiting, stopWaiting := context.WithCancel(ctx)
	defer stopWaiting()
	context.AfterFunc(own.answered, stopWaiting)

	db.appends.add(own)
	if unlock, err := db.lock(waiting, request.Table.Name); err == nil {
		// The others' rows must not depend on this caller's patience.
		w.lead(context.WithoutCancel(ctx), db, db.appends.take(own, own.fitsWith), unlock)
	} else if db.appends.take(own, func(*queuedAppend) bool { return false }) != nil {
		return warehouse.Receipt{}, ctx.Err()
	}
	<-own.answered.Done()
	return own.receipt, own.err
}

// lead writes a group, and answers its requests.
func (w *Warehouse) lead(ctx context.Context, db *database, group []*queuedAppend, unlock func()) {
	defer unlock()
	for _, request := range group {
		defer request.answer()
	}
	if len(group) > 0 && w.writeGroup(ctx, db, group) && len(group) > 1 {
		for i := range group {
			w.writeGroup(ctx, db, group[i:i+1])
		}
	}
}

// writeGroup sets the requests' outcomes. It reports whether the rows were refused before any commit, which may be one request's fault.
func (w *Warehouse) writeGroup(ctx context.Context, db *database, group []*queuedAppend) (refused bool) {
	merged, offsets := merge(group)
	receipt, err := db.writeLocked(ctx, change{
		tables: []warehouse.Table{group[0].Table},
		apply: func(conn *sql.Conn, write *write) (int64, error) {
			rows, err := w.insert(ctx, conn, write, merged...)
			write.highest, refused = max(write.highest, write.counter+offsets[len(offsets)-1]), err != nil
			return rows, err
		},
	})
	for i, request := range group {
		if request.err = err; err == nil {
			request.receipt = warehouse.Receipt{Counter: receipt.Counter + offsets[i], Rows: int64(len(request.records))}
		}
	}
	return refused
}

// merge moves each request's steps above those of the one before, by its offset, and joins neighbours with the same constants.
func merge(group []*queuedAppend) (merged []warehouse.Append, offsets []int64) {
	var next int64
	var records *[]warehouse.Record
	for i, request := range group {
		if i == 0 || !slices.Equal(request.Constants, group[i-1].Constants) {
			joined, rows := request.Append, new([]warehouse.Record)
			joined.Batches = func(yield func([]warehouse.Record, error) bool) { yield(*rows, nil) }
			merged, records = append(merged, joined), rows
		}
		offset := next
		offsets, next = append(offsets, offset), offset+1
		for _, record := range request.records {
			record.Step += offset
			*records, next = append(*records, record), max(next, record.Step+1)
		}
	}
	return merged, offsets
}
