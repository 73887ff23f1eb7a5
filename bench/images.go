package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fakeapi"
	"gemini-bridge/internal/testbed"
)

// imageBench times pictures against a stand-in that always sends the same one.
type imageBench struct {
	*rig
	api, extension *testbed.Client
	requests       atomic.Int64
}

const imageRounds = 7

func benchImages(ctx context.Context, r *rig) (err error) {
	b := &imageBench{rig: r}
	if _, err := r.InstallNanoBanana(testbed.Key); err != nil {
		return err
	}
	if b.api, err = r.start(ctx, engine.Auto); err != nil {
		return err
	}
	defer b.api.Close()
	if b.extension, err = r.start(ctx, engine.Auto, "--image-engine=extension"); err != nil {
		return err
	}
	defer b.extension.Close()

	paragraph("One request for each picture. The extension is a stand-in for the real one, on Node, and has already been found.")
	header("Picture", "Sent as", "Saved as", "Bare request", "The bridge adds", "The extension adds to that")
	for _, side := range []int{1024, 4096} {
		img := fakeapi.Skyline(side, side, 1)
		asPNG, asJPEG := fakeapi.PNG(img), fakeapi.JPEG(img)
		err := errors.Join(
			b.measure(ctx, side, asPNG, "png", "png"), b.measure(ctx, side, asJPEG, "jpeg", "jpeg"),
			b.measure(ctx, side, asJPEG, "jpeg", "png"), b.measure(ctx, side, asPNG, "png", "jpeg"),
		)
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *imageBench) measure(ctx context.Context, side int, data []byte, sentAs, savedAs string) error {
	b.API.Handle(func(*fakeapi.Request) fakeapi.Reply {
		b.requests.Add(1)
		return fakeapi.Show(data)
	})
	bare, err := median(imageRounds, func(int) (cost, error) { return timed(b.bareRequest) })
	if err != nil {
		return err
	}
	ours, err := b.timePictures(ctx, b.api, side, savedAs)
	if err != nil {
		return err
	}
	extension := "" // It has no size option, so it makes only 1K.
	if side == 1024 {
		through, err := b.timePictures(ctx, b.extension, side, savedAs)
		if err != nil {
			return err
		}
		extension = ms(through - ours)
	}
	row(fmt.Sprintf("%dK", side/1024), strings.ToUpper(sentAs)+", "+size(len(data)),
		strings.ToUpper(savedAs), ms(bare.wall), ms(ours-bare.wall), extension)
	return nil
}

func (b *imageBench) bareRequest() (int64, error) {
	response, err := http.Post(b.API.URL+"/v1beta/models/any:generateContent", "application/json", strings.NewReader(`{"contents": [{"parts": [{"text": "a city at dusk"}]}]}`))
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	return io.Copy(io.Discard, response.Body)
}

// timePictures checks afterwards that each call made one request and a file of the right kind.
func (b *imageBench) timePictures(ctx context.Context, client *testbed.Client, side int, format string) (time.Duration, error) {
	dir := filepath.Join(b.Project, "pictures")
	defer os.RemoveAll(dir)
	name := func(i int) string { return filepath.Join(dir, fmt.Sprint(i, ".", format)) }
	b.requests.Store(0)
	took, err := median(imageRounds, func(i int) (cost, error) {
		result, took, err := timeCall(ctx, client, "nanobanana_image", args{"description": "a city at dusk", "output_path": name(i)}, filepath.Base(name(i)))
		if err == nil && len(result.Raw.Content) != 2 {
			err = fmt.Errorf("no preview: %s", result.Text)
		}
		return took, err
	})
	if err != nil {
		return 0, err
	}
	if sent := b.requests.Load(); sent != imageRounds {
		return 0, fmt.Errorf("%d requests for %d pictures", sent, imageRounds)
	}
	for i := range imageRounds {
		saved, _ := os.ReadFile(name(i))
		if header, found, _ := image.DecodeConfig(bytes.NewReader(saved)); found != format || header.Width != side {
			return 0, fmt.Errorf("%s is not the picture", name(i))
		}
	}
	return took.wall, nil
}
