package fakeapi

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"net/http"
)

// Show answers with an image, or with bytes that claim to be one.
func Show(data []byte) Reply {
	return Reply{Parts: []Part{{InlineData: &Blob{MIMEType: http.DetectContentType(data), Data: data}}}}
}

// Skyline draws a city at dusk, a different one for each seed. Its grain makes
// it about as hard to compress as a model's picture.
func Skyline(width, height int, seed uint64) *image.RGBA {
	random := rand.New(rand.NewPCG(seed, 0))
	var roofs [16]int
	for i := range roofs {
		roofs[i] = height/3 + random.IntN(height/2+1)
	}
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			depth, column, floor := y*200/height, x*96/width, y*64/height
			c := color.RGBA{uint8(40 + depth), uint8(30 + depth/2), uint8(140 - depth/3), 255}
			if y > roofs[column/6] {
				c = color.RGBA{20, 20, 35, 255}
				if column%2 == 1 && floor%2 == 0 && (column*7+floor*3)%5 > 1 {
					c = color.RGBA{240, 210, 110, 255}
				}
			}
			grain := random.Uint32()
			c.R, c.G, c.B = c.R+uint8(grain&7), c.G+uint8(grain>>3&7), c.B+uint8(grain>>6&7)
			img.SetRGBA(x, y, c)
		}
	}
	return img
}

// PNG encodes an image.
func PNG(img image.Image) []byte {
	var encoded bytes.Buffer
	_ = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, img) // Only an empty image fails.
	return encoded.Bytes()
}

// JPEG encodes an image, at the high quality that the models use.
func JPEG(img image.Image) []byte {
	var encoded bytes.Buffer
	_ = jpeg.Encode(&encoded, img, &jpeg.Options{Quality: 98}) // Only a huge image fails.
	return encoded.Bytes()
}
