package cli

import (
	"context"
	"errors"
	"io"
	"os"

	"google.golang.org/grpc"
)

const chunkBytes = 1 << 20

// streamCall opens a call whose request comes in several messages.
type streamCall[Request, Answer any] func(context.Context, ...grpc.CallOption) (grpc.ClientStreamingClient[Request, Answer], error)

// streamFile makes a call that takes one file, and shows what the server is doing until it answers.
func streamFile[Request, Answer any](ctx context.Context, a *app, call streamCall[Request, Answer], doing, path string, first *Request, carry func([]byte) *Request) (*Answer, error) {
	// Returning early cancels the stream, so that part of a file never passes for all of it.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := call(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := sendFile(ctx, a, stream.Send, path, first, carry); err != nil {
		return nil, err
	}
	spinner := a.progress(-1, doing+" "+path)
	defer func() { _ = spinner.Finish() }()
	return stream.CloseAndRecv()
}

// sendFile sends a first message, and then the file in messages that carry makes.
// It stops early if the server has answered; CloseAndRecv returns that answer.
func sendFile[Request any](ctx context.Context, a *app, send func(*Request) error, path string, first *Request, carry func([]byte) *Request) (answered bool, _ error) {
	file, err := a.open(ctx, path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	size := int64(-1)
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		size = info.Size()
	}
	bar := a.progress(size, "Sending "+path)
	defer func() { _ = bar.Finish() }()
	for request := first; send(request) == nil; {
		chunk := make([]byte, chunkBytes)
		n, err := io.ReadFull(file, chunk)
		if errors.Is(err, io.EOF) {
			return false, nil
		}
		if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return false, err
		}
		request = carry(chunk[:n])
		_ = bar.Add(n)
	}
	return true, nil
}

// open reads "-" as standard input.
func (a *app) open(ctx context.Context, path string) (io.ReadCloser, error) {
	if path == "-" {
		// Through a pipe, because nothing interrupts a read of standard input.
		reader, writer := io.Pipe()
		go func() { _, err := io.Copy(writer, a.Stdin); writer.CloseWithError(err) }()
		context.AfterFunc(ctx, func() { writer.CloseWithError(errors.New("interrupted")) })
		return reader, nil
	}
	file, err := os.Open(path)
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		return nil, pathErr.Err // callers name the file
	}
	return file, err
}
