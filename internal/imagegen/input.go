package imagegen

import (
	"fmt"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// The limits on input images. As base64, the bytes stay under the API's 100 MB for a request.
const (
	maxInputs      = 14
	maxInputBytes  = 64 << 20 // for all together
	maxInputPixels = 250_000_000
)

// input is an image to edit. Only its header is decoded: the bytes go to the model as they are.
type input struct {
	data   []byte
	format format
}

func (s *Service) readInputs(names []string) (inputs []input, err error) {
	if len(names) > maxInputs {
		return nil, fault.New(fault.TooLarge, "there are %d input_images, and the limit is %d. Use fewer", len(names), maxInputs)
	}
	total := 0
	for _, name := range names {
		var in input
		if in.data, err = s.readInput(name); err != nil {
			return nil, err
		}
		if total += len(in.data); total > maxInputBytes {
			return nil, fault.New(fault.TooLarge, "the input_images hold more than the limit of %d MB together. Use fewer or smaller ones", maxInputBytes>>20)
		}
		if in.format, err = inspect(in.data, maxInputPixels); err != nil {
			return nil, fault.New(fault.From(err).Kind, "the input %s %w. Convert it to a PNG or JPEG that is within the limits", name, err)
		}
		inputs = append(inputs, in)
	}
	return inputs, nil
}

func (s *Service) readInput(name string) ([]byte, error) {
	path, refusal := s.opts.Workspace.Resolve("", name)
	if refusal == nil {
		return path.ReadFile(maxInputBytes)
	}
	// Ours may be anywhere: in the root of an earlier launch, or kept after a failed write.
	absolute := workspace.ExpandHome(name, s.opts.Home)
	if found, err := s.resolve(name); err == nil {
		absolute = found.path.String()
	}
	if data, ours := s.ledger.read(absolute); ours {
		return data, nil
	}
	return nil, fmt.Errorf("%w. From elsewhere, an input can only be a picture that this tool made, unchanged", refusal)
}
