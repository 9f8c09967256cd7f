package bqserver

import (
	"strings"
	"time"
)

// An account is a service account's address.
type account string

// owner makes the requests that have no token, and may do anything.
const owner account = ""

const tokenPrefix = "token-of-"

func (a account) email() string {
	if a == owner {
		return "owner@" + Project + ".iam.gserviceaccount.com"
	}
	return string(a)
}

func accountOf(authorization string) (account, error) {
	email, known := strings.CutPrefix(authorization, "Bearer "+tokenPrefix)
	if authorization != "" && (!known || email == "") {
		return owner, fail("authError", "Request had invalid authentication credentials.")
	}
	return account(email), nil
}

func generateToken(r request) (any, error) {
	email, found := strings.CutSuffix(r.PathValue("account"), ":generateAccessToken")
	switch {
	case !found:
		return nil, unsupported(r.URL.Path)
	case r.account != owner:
		return nil, fail("accessDenied", "Permission 'iam.serviceAccounts.getAccessToken' denied on resource (or it may not exist).")
	case !strings.Contains(email, "@"):
		return nil, invalid("Invalid form of account ID %s", email)
	}
	return struct {
		AccessToken string `json:"accessToken"`
		ExpireTime  string `json:"expireTime"`
	}{tokenPrefix + email, time.Now().Add(time.Hour).UTC().Format(time.RFC3339)}, nil
}

// A role includes those below it.
type role int

const (
	reader role = iota + 1
	writer
	datasetOwner
)

var roles = map[string]role{
	"READER": reader, "roles/bigquery.dataViewer": reader,
	"WRITER": writer, "roles/bigquery.dataEditor": writer,
	"OWNER": datasetOwner, "roles/bigquery.dataOwner": datasetOwner,
}

// BigQuery takes either name of a role, and answers with these.
var basicRoles = map[role]string{reader: "READER", writer: "WRITER", datasetOwner: "OWNER"}

func (d *dataset) roleOf(a account) (granted role) {
	if a == owner {
		return datasetOwner
	}
	for _, entry := range d.meta.Access {
		if entry.UserByEmail == string(a) || entry.IamMember == "serviceAccount:"+string(a) {
			granted = max(granted, roles[entry.Role])
		}
	}
	return granted
}
