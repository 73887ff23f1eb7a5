package imagegen

import (
	"image"

	"golang.org/x/image/draw"
)

const (
	previewSide    = 768
	previewQuality = 80
	// maxPreviewBytes keeps MaxCount previews, as base64, under Claude Desktop's 1 MB for a result.
	maxPreviewBytes = 80_000
)

// preview returns a JPEG of img that is small enough for a result.
func preview(img image.Image) ([]byte, error) {
	for side := previewSide; ; side = side * 3 / 4 {
		// A bilinear step looks at only 2×2 pixels. Two alias far less than one, and cost a fraction of a full kernel.
		img = shrink(shrink(img, 2*side), side)
		encoded, err := encodeJPEG(img, previewQuality)
		if err != nil || len(encoded) <= maxPreviewBytes {
			return encoded, err
		}
	}
}

// shrink fits img into a square, and never enlarges it.
func shrink(img image.Image, side int) image.Image {
	size := img.Bounds().Size()
	longest := max(size.X, size.Y)
	if longest <= side {
		return img
	}
	small := image.NewRGBA(image.Rect(0, 0, max(1, size.X*side/longest), max(1, size.Y*side/longest)))
	draw.ApproxBiLinear.Scale(small, small.Rect, img, img.Bounds(), draw.Src, nil)
	return small
}
