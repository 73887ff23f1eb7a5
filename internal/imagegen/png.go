package imagegen

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"hash/adler32"
	"hash/crc32"
	"image"
	"image/draw"
	"image/png"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// bandRows is how many rows are compressed as one piece.
const bandRows = 128

// encodePNG is on the usual path, from a model's JPEG to a user's .png, where
// image/png takes over a second at 4K: it tries five filters on every row, on
// one core. This uses one filter, and compresses bands of rows in parallel.
func encodePNG(img image.Image) ([]byte, error) {
	var file bytes.Buffer
	if !isOpaque(img) {
		err := png.Encode(&file, img)
		return file.Bytes(), err
	}
	size := img.Bounds().Size()
	stride := 1 + 3*size.X
	filtered := make([]byte, stride*size.Y)
	bands := make([]bytes.Buffer, (size.Y+bandRows-1)/bandRows)
	var compressing errgroup.Group
	compressing.SetLimit(runtime.GOMAXPROCS(0))
	for i := range bands {
		compressing.Go(func() error {
			top, bottom := i*bandRows, min((i+1)*bandRows, size.Y)
			rows := filtered[top*stride : bottom*stride]
			filterRows(rows, img, top, bottom)
			return deflate(&bands[i], rows, bottom == size.Y)
		})
	}
	if err := compressing.Wait(); err != nil {
		return nil, err
	}

	const depth, trueColor = 8, 2
	header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(size.X)), uint32(size.Y))
	file.Grow(len(filtered) / 2)
	file.WriteString("\x89PNG\r\n\x1a\n")
	writeChunk(&file, "IHDR", append(header, depth, trueColor, 0, 0, 0))
	// Together the IDAT chunks hold one zlib stream: a header, the bands and a checksum.
	writeChunk(&file, "IDAT", []byte{0x78, 0x01})
	for i := range bands {
		writeChunk(&file, "IDAT", bands[i].Bytes())
	}
	writeChunk(&file, "IDAT", binary.BigEndian.AppendUint32(nil, adler32.Checksum(filtered)))
	writeChunk(&file, "IEND", nil)
	return file.Bytes(), nil
}

// filterRows fills rows with PNG's Sub filter: each pixel less its left neighbour.
func filterRows(rows []byte, img image.Image, top, bottom int) {
	const sub = 1
	line := image.NewRGBA(image.Rect(0, 0, img.Bounds().Dx(), 1))
	for y := top; y < bottom; y++ {
		draw.Draw(line, line.Rect, img, img.Bounds().Min.Add(image.Pt(0, y)), draw.Src)
		rows[0], rows = sub, rows[1:]
		var r, g, b byte
		for pixel := line.Pix; len(pixel) >= 4; pixel, rows = pixel[4:], rows[3:] {
			rows[0], rows[1], rows[2] = pixel[0]-r, pixel[1]-g, pixel[2]-b
			r, g, b = pixel[0], pixel[1], pixel[2]
		}
	}
}

// deflate ends a band on a byte boundary, so that the next can follow it in one stream.
// It does not look for repeats: on a photograph that doubles the time to save 4%.
func deflate(band *bytes.Buffer, rows []byte, last bool) error {
	w, err := flate.NewWriter(band, flate.HuffmanOnly)
	if err != nil {
		return err
	}
	_, err = w.Write(rows)
	if last {
		return errors.Join(err, w.Close())
	}
	return errors.Join(err, w.Flush())
}

func writeChunk(file *bytes.Buffer, kind string, data []byte) {
	file.Write(binary.BigEndian.AppendUint32(nil, uint32(len(data))))
	start := file.Len()
	file.WriteString(kind)
	file.Write(data)
	file.Write(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(file.Bytes()[start:])))
}
