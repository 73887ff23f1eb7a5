package imagegen

import (
	"bytes"
	"image"
	"image/draw"
	"image/png"
)

func encodePNG(img image.Image) ([]byte, error) {
	flat := image.NewRGBA(img.Bounds())
	draw.Draw(flat, flat.Rect, img, flat.Rect.Min, draw.Src)
	var encoded bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, flat)
	return encoded.Bytes(), err
}
