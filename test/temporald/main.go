// Command temporald is a Temporal server and Temporal Web in a process of their own, for tests.
// It takes a folder, prints both addresses, and runs until its standard input ends.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/eclusa-data/eclusa/internal/temporalserver"
)

const namespace = "eclusa"

func main() {
	if err := serve(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func serve(dir string) error {
	server, err := temporalserver.Start(context.Background(), temporalserver.Config{Dir: dir, Namespace: namespace, SearchAttributes: os.Args[2:]})
	if err != nil {
		return err
	}
	web, err := temporalserver.StartWeb(temporalserver.WebConfig{Temporal: server.Address(), Namespace: namespace})
	if err == nil {
		fmt.Printf("http://%s\n%s\n", server.Address(), web.URL())
		_, err = io.Copy(io.Discard, os.Stdin)
	}
	return errors.Join(err, server.Close())
}
