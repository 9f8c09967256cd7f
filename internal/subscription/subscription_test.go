package subscription

import (
	"bytes"
	"compress/gzip"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	"github.com/golang/snappy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/access"
	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/catalog/catalogtest"
	"github.com/eclusa-data/eclusa/internal/delivery"
	"github.com/eclusa-data/eclusa/internal/egress"
	"github.com/eclusa-data/eclusa/internal/fault"
	"github.com/eclusa-data/eclusa/internal/schema"
	"github.com/eclusa-data/eclusa/internal/secret"
)

type fixture struct {
	*testing.T
	Service
	actor catalog.Actor
}

var erp = Ref{Model: "orders", Name: "erp"}

func newFixture(t *testing.T) fixture {
	c, err := catalogtest.Opener(t)()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, c.Close()) })
	key, err := access.Service{Catalog: c}.Bootstrap(t.Context(), "")
	require.NoError(t, err)
	actor, err := access.Service{Catalog: c}.Authenticate(t.Context(), key, "")
	require.NoError(t, err)
	require.NoError(t, c.SaveModel(t.Context(), actor.Tenant.ID, catalog.Model{ID: catalog.NewID(), Name: "orders", Published: &catalog.ModelDefinition{}}))
	return fixture{t, Service{Catalog: c, Secrets: secret.Box{KeyFile: filepath.Join(t.TempDir(), "key")}}, actor}
}

// listen subscribes a receiver of the test's own, and returns a sink that may reach it.
func (f fixture) listen(settings Settings, receive http.HandlerFunc) (Sink, Subscription, secret.Text) {
	receiver := httptest.NewServer(receive)
	f.Cleanup(receiver.Close)
	settings.URL = secret.NewText(receiver.URL + "/hook?token=hidden")
	policy, err := egress.Parse(receiver.Listener.Addr().String())
	require.NoError(f, err)
	f.Egress = policy
	sub, signing, err := f.Create(f.Context(), f.actor, erp, 0, settings)
	require.NoError(f, err)
	return Sink{Catalog: f.Catalog, Secrets: f.Secrets, Egress: policy}, sub, signing
}

func headers(name, value string) map[string]secret.Text {
	return map[string]secret.Text{name: secret.NewText(value)}
}

func TestAWebhookIsSignedAndExact(t *testing.T) {
	batch := delivery.Batch{ID: "b", Sequence: 4, Attempt: 2, Columns: []schema.Field{
		{Name: "n", Type: schema.Of(schema.Int64)}, {Name: "x", Type: schema.Of(schema.Float64)}, {Name: "tags", Type: schema.ArrayOf(schema.Of(schema.String))},
		{Name: "line", Type: schema.StructOf(schema.Field{Name: "day", Type: schema.Of(schema.Datetime)})},
	}, Changes: []delivery.Change{
		{ID: "1", Op: delivery.Insert, Tenant: "t", Record: "a", Values: []any{int64(math.MaxInt64), math.NaN(), nil, []any{time.Date(2026, 1, 2, 3, 4, 5, 6000, time.UTC)}}},
		{ID: "2", Op: delivery.Delete, Tenant: "t", Record: "b"},
	}}
	for compression, unpack := range map[string]func([]byte) ([]byte, error){
		"":       func(b []byte) ([]byte, error) { return b, nil },
		"snappy": func(b []byte) ([]byte, error) { return snappy.Decode(nil, b) },
		"gzip": func(b []byte) ([]byte, error) {
			r, err := gzip.NewReader(bytes.NewReader(b))
			if err != nil {
				return nil, err
			}
			return io.ReadAll(r)
		},
	} {
		var got http.Header
		var body []byte
		sink, sub, signing := newFixture(t).listen(Settings{Compression: compression, Headers: headers("x-token", "hidden")}, func(w http.ResponseWriter, r *http.Request) {
			got = r.Header
			body, _ = io.ReadAll(r.Body)
			assert.Equal(t, "/hook?token=hidden", r.RequestURI)
			w.WriteHeader(http.StatusAccepted)
		})
		require.NoError(t, sink.Deliver(t.Context(), sub.Destination, batch))
		body, err := unpack(body)
		require.NoError(t, err)
		assert.JSONEq(t, `{"id": "b", "tenantId": "`+sub.TenantID+`", "dataModel": "orders", "subscription": "erp", "changes": [
			{"id": "1", "op": "INSERT", "sequence": 4, "mdmTenantId": "t", "mdmId": "a",
			 "record": {"n": "9223372036854775807", "x": "NaN", "tags": [], "line": {"day": "2026-01-02T03:04:05.000006"}}},
			{"id": "2", "op": "DELETE", "sequence": 4, "mdmTenantId": "t", "mdmId": "b"}]}`, string(body))
		mac := hmac.New(sha256.New, []byte(signing.Reveal()))
		mac.Write([]byte(got.Get("Eclusa-Timestamp") + "." + string(body)))
		assert.Equal(t, "v1="+hex.EncodeToString(mac.Sum(nil)), got.Get("Eclusa-Signature"))
		assert.Equal(t, []string{compression, "hidden", "2"}, []string{got.Get("Content-Encoding"), got.Get("X-Token"), got.Get("Eclusa-Attempt")})
		assert.NotRegexp(t, "hidden|"+signing.Reveal(), fmt.Sprint(sub))
	}
}

func TestOnlyASuccessAcknowledges(t *testing.T) {
	answers := make(chan http.HandlerFunc, 1)
	sink, sub, _ := newFixture(t).listen(Settings{TimeoutSeconds: 1}, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		select {
		case answer := <-answers:
			answer(w, r)
		default:
		}
	})
	refusalOf := func(answer http.HandlerFunc) *delivery.Refusal {
		answers <- answer
		refusal, refused := errors.AsType[*delivery.Refusal](sink.Deliver(t.Context(), sub.Destination, delivery.Batch{}))
		require.True(t, refused)
		assert.NotContains(t, refusal.Reason, "hidden")
		return refusal
	}
	assert.Equal(t, &delivery.Refusal{Reason: "the receiver answered 429 Too Many Requests", After: 7 * time.Second}, refusalOf(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "7")
		http.Error(w, "hidden", http.StatusTooManyRequests)
	}))
	assert.ErrorContains(t, refusalOf(http.RedirectHandler("/login", http.StatusFound).ServeHTTP), "redirects are not followed")
	assert.ErrorContains(t, refusalOf(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }), "did not answer in 1s")
	assert.ErrorContains(t, refusalOf(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }), "connection to the receiver failed")

	sink.Egress = egress.Policy{}
	err := sink.Deliver(t.Context(), sub.Destination, delivery.Batch{})
	assert.True(t, fault.Is(err))
	assert.ErrorContains(t, err, "allow-addresses")
}

func TestSettingsAreChecked(t *testing.T) {
	f := newFixture(t)
	address := secret.NewText("https://one.example/hook")
	for want, settings := range map[string]Settings{
		"needs a URL":          {},
		"must look like":       {URL: secret.NewText("one.example/hook")},
		"user or password":     {URL: secret.NewText("https://u:p@one.example")},
		"from 10 to 10000":     {URL: address, BatchSize: 9},
		"from 1 to 100,":       {URL: address, InFlight: -1},
		"use GZIP":             {URL: address, Compression: "zip"},
		"from 16":              {URL: address, Secret: secret.NewText("short")},
		"set by Eclusa":        {URL: address, Headers: headers("eclusa-signature", "x")},
		"must be one line":     {URL: address, Headers: headers("A", "x\r\nB: y")},
		"with its value apart": {URL: address, Headers: headers("A: x", "y")},
	} {
		_, _, err := f.Create(t.Context(), f.actor, erp, 0, settings)
		assert.ErrorContains(t, err, want)
	}
	sub, _, err := f.Create(t.Context(), f.actor, erp, 0, Settings{URL: address, Retries: 1000, Headers: headers("Authorization", "x")})
	require.NoError(t, err)
	assert.Equal(t, 99, sub.Settings.Retries)
	_, _, err = f.Create(t.Context(), f.actor, Ref{Model: "Orders", Name: "ERP"}, 0, Settings{URL: address})
	assert.ErrorContains(t, err, "already exists")

	moved := Settings{URL: secret.NewText("https://two.example/hook")}
	_, err = f.Update(t.Context(), f.actor, erp, moved)
	assert.ErrorContains(t, err, "give Authorization again")
	moved.Headers = headers("authorization", "")
	sub, err = f.Update(t.Context(), f.actor, Ref{Name: sub.ID}, moved)
	require.NoError(t, err)
	assert.Equal(t, []any{"https://two.example", 99, 0}, []any{sub.Settings.Origin, sub.Settings.Retries, len(sub.Settings.Headers)})

	_, err = f.Get(t.Context(), "another tenant", Ref{Name: sub.ID})
	assert.True(t, fault.IsNotFound(err))
	require.NoError(t, f.Delete(t.Context(), f.actor, erp))
	_, _, err = f.Create(t.Context(), f.actor, erp, 0, Settings{URL: address})
	assert.NoError(t, err, "the name is free at once")
}

// The fixture has no deliverer, so nothing is dialled.
func TestAnAddressThatNoDeliveryCouldReachIsRefused(t *testing.T) {
	f := newFixture(t)
	var err error
	f.Egress, err = egress.Parse("127.0.0.1:9000")
	require.NoError(t, err)
	at := func(address string) Settings { return Settings{URL: secret.NewText(address + "/hook?token=hidden")} }

	_, _, err = f.Create(t.Context(), f.actor, erp, 0, at("http://127.0.0.1:9001"))
	require.ErrorContains(t, err, "allow-addresses")
	_, _, err = f.Create(t.Context(), f.actor, erp, 0, at("http://127.0.0.1:9000"))
	require.NoError(t, err, "the refusal stored nothing")

	for address, want := range map[string]string{
		"https://127.0.0.1": "allow-addresses", "https://[::1]:9000": "allow-addresses", "http://11.0.0.1": "use https",
	} {
		_, err := f.Update(t.Context(), f.actor, erp, at(address))
		require.ErrorContains(t, err, want, address)
		assert.NotContains(t, err.Error(), "hidden")
	}
	for _, address := range []string{"https://11.0.0.1", "http://erp.example"} {
		_, err := f.Update(t.Context(), f.actor, erp, at(address))
		assert.NoError(t, err, address)
	}
}

func TestAModelHasALimitOnSubscriptions(t *testing.T) {
	f := newFixture(t)
	var err error
	f.Egress, err = egress.Parse("127.0.0.1:9000")
	require.NoError(t, err)
	create := func(n int) error {
		_, _, err := f.Create(f.Context(), f.actor, Ref{Model: "orders", Name: fmt.Sprint("s", n)}, 0, Settings{URL: secret.NewText("http://127.0.0.1:9000")})
		return err
	}
	for n := range maxPerModel {
		require.NoError(t, create(n))
	}
	assert.ErrorContains(t, create(maxPerModel), "at most 100 subscriptions")
}
