package imagegen

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math/rand/v2"
	"testing"

	"gemini-bridge/internal/fakeapi"
)

func noise(random *rand.Rand, samples ...[]byte) {
	for _, plane := range samples {
		for i := range plane {
			plane[i] = byte(random.Uint32())
		}
	}
}

func TestEncodePNGKeepsEveryPixel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, height := range []int{1, 2, bandRows - 1, bandRows, bandRows + 1, 2 * bandRows, 3*bandRows + 7} {
		bounds := image.Rect(0, 0, 1+random.IntN(40), height).Add(image.Pt(random.IntN(9), random.IntN(9)))
		photo, gray, cmyk, seeThrough := image.NewYCbCr(bounds, image.YCbCrSubsampleRatio420), image.NewGray(bounds), image.NewCMYK(bounds), image.NewNRGBA(bounds)
		noise(random, photo.Y, photo.Cb, photo.Cr, gray.Pix, cmyk.Pix, seeThrough.Pix)
		for _, want := range []image.Image{photo, gray, cmyk, seeThrough} {
			encoded, err := encodePNG(want)
			if err != nil {
				t.Fatal(err)
			}
			got, err := png.Decode(bytes.NewReader(encoded))
			if err != nil || got.Bounds().Size() != bounds.Size() {
				t.Fatalf("%T of %v does not come back: %v", want, bounds, err)
			}
			for y := range bounds.Dy() {
				for x := range bounds.Dx() {
					if a, b := color.RGBAModel.Convert(got.At(x, y)), color.RGBAModel.Convert(want.At(bounds.Min.X+x, bounds.Min.Y+y)); a != b {
						t.Fatalf("%T of %v: pixel %d,%d is %v, want %v", want, bounds, x, y, a, b)
					}
				}
			}
		}
	}
}

func TestPreviewFitsItsBudgetAndKeepsTheShape(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, size := range []image.Point{{1, 1}, {768, 768}, {1700, 200}, {1, 3000}} {
		img := image.NewYCbCr(image.Rectangle{Max: size}, image.YCbCrSubsampleRatio444)
		noise(random, img.Y, img.Cb, img.Cr)
		encoded, err := preview(img)
		if err != nil || len(encoded) > maxPreviewBytes {
			t.Fatalf("%v: %d bytes, %v", size, len(encoded), err)
		}
		small, _, err := decode(encoded)
		if err != nil {
			t.Fatal(err)
		}
		got, longest := small.Bounds().Size(), max(size.X, size.Y)
		if skew := got.X*size.Y - got.Y*size.X; max(got.X, got.Y) > min(previewSide, longest) || max(skew, -skew) > 2*longest {
			t.Errorf("%v became %v", size, got)
		}
	}
}

func TestTransparencyBecomesWhiteInJPEG(t *testing.T) {
	encoded, err := formatJPEG.encode(image.NewNRGBA(image.Rect(0, 0, 8, 8)))
	if err != nil {
		t.Fatal(err)
	}
	img, _, err := decode(encoded)
	if err != nil {
		t.Fatal(err)
	}
	if got := color.GrayModel.Convert(img.At(4, 4)); got != (color.Gray{Y: 255}) {
		t.Errorf("got %v", got)
	}
}

// FuzzDecode holds that whatever is taken for an image can be delivered in both formats.
func FuzzDecode(f *testing.F) {
	city := fakeapi.Skyline(24, 16, 1)
	for _, seed := range [][]byte{fakeapi.PNG(city), fakeapi.JPEG(city), fakeapi.PNG(city)[:60], []byte("<html>"), nil} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := inspect(data, 60_000); err != nil {
			return
		}
		img, _, err := decode(data)
		if err != nil {
			return
		}
		for _, want := range []format{formatPNG, formatJPEG} {
			encoded, err := want.encode(img)
			if err != nil {
				t.Fatal(err)
			}
			if back, got, err := decode(encoded); err != nil || got != want || back.Bounds().Size() != img.Bounds().Size() {
				t.Fatalf("as %s: got %s, %v", want, got, err)
			}
		}
	})
}
