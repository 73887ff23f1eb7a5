package imagegen

import (
	"bytes"
	"image"
	"image/draw"
	"image/jpeg"
	"path/filepath"
	"strings"

	_ "image/png" // registers its decoder

	_ "golang.org/x/image/webp" // registers its decoder

	"gemini-bridge/internal/fault"
)

// format is an image format, as package image and its MIME type name it.
type format string

// The formats that can be written. WebP can also be read.
const (
	formatPNG  format = "png"
	formatJPEG format = "jpeg"
)

// maxPixels bounds what is decoded. The largest 4K picture has 19 million.
const maxPixels = 64_000_000

// formatFor returns the format that a file's name promises.
func formatFor(name string) (format, error) {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".png":
		return formatPNG, nil
	case ".jpg", ".jpeg":
		return formatJPEG, nil
	}
	return "", fault.New(fault.Invalid, "cannot write a picture to %.300q. Give output_path a file name that ends in .png, .jpg or .jpeg", name)
}

// inspect reads only the header. Its error completes a sentence about the data.
func inspect(data []byte, pixelLimit int64) (format, error) {
	header, name, err := image.DecodeConfig(bytes.NewReader(data))
	switch pixels := int64(header.Width) * int64(header.Height); {
	case err != nil || pixels == 0:
		return "", fault.New(fault.Invalid, "is not a PNG, JPEG or WebP image")
	case pixels > pixelLimit:
		return "", fault.New(fault.TooLarge, "has %d×%d pixels, and the limit is %d million", header.Width, header.Height, pixelLimit/1_000_000)
	}
	return format(name), nil
}

// decode is [inspect], and also finds damage past the header.
func decode(data []byte) (image.Image, format, error) {
	f, err := inspect(data, maxPixels)
	if err != nil {
		return nil, "", err
	}
	img, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, "", fault.New(fault.Invalid, "is a damaged image (%w)", err)
	}
	return img, f, nil
}

func (f format) encode(img image.Image) ([]byte, error) {
	if f == formatPNG {
		return encodePNG(img)
	}
	return encodeJPEG(img, 95)
}

// encodeJPEG shows what is transparent as white, where the encoder would make it black.
func encodeJPEG(img image.Image, quality int) ([]byte, error) {
	if !isOpaque(img) {
		flat := image.NewRGBA(img.Bounds())
		draw.Draw(flat, flat.Rect, image.White, image.Point{}, draw.Src)
		draw.Draw(flat, flat.Rect, img, flat.Rect.Min, draw.Over)
		img = flat
	}
	var encoded bytes.Buffer
	err := jpeg.Encode(&encoded, img, &jpeg.Options{Quality: quality})
	return encoded.Bytes(), err
}

func isOpaque(img image.Image) bool {
	known, ok := img.(interface{ Opaque() bool })
	return ok && known.Opaque()
}
