package imagegen

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// The limits of a request.
const (
	MaxCount            = 8
	maxDescriptionBytes = 500_000 // more than any image model reads
	longestModelName    = 100
)

// Request asks for pictures. Only Description and OutputPath are required.
type Request struct {
	Description string
	OutputPath  string   // with a Count above 1, city.png gives city-1.png, city-2.png and so on
	InputImages []string // to edit or combine
	AspectRatio string   // such as 16:9; which ones there are is up to the model
	Size        string   // 1K, 2K or 4K
	Count       int      // 0 is 1
	Model       string
	Overwrite   bool
}

// Run is a request that has passed every check that costs nothing.
type Run struct {
	service   *Service
	order     order
	targets   []target
	overwrite bool
}

var (
	modelName   = regexp.MustCompile(`^[A-Za-z0-9][\w.@-]*$`) // It becomes part of a URL.
	aspectRatio = regexp.MustCompile(`^[1-9]\d?:[1-9]\d?$`)
)

// Prepare checks a request and reads its inputs. It leaves nothing behind, so
// the caller need not go on to [Run.Do].
func (s *Service) Prepare(req Request) (*Run, error) {
	if err := s.opts.MaxAccess.Require(workspace.Edit); err != nil {
		return nil, err
	}
	o := order{
		description: req.Description, size: req.Size,
		aspectRatio: strings.ReplaceAll(req.AspectRatio, " ", ""),
		model:       strings.TrimPrefix(cmp.Or(strings.TrimSpace(req.Model), s.opts.Model), "models/"),
	}
	switch {
	case strings.TrimSpace(o.description) == "":
		return nil, fault.New(fault.Invalid, "the description is empty. Say what to draw, or what to change in input_images")
	case len(o.description) > maxDescriptionBytes:
		return nil, fault.New(fault.TooLarge, "the description holds %d bytes, and the limit is %d. Shorten it", len(o.description), maxDescriptionBytes)
	case req.Count < 0 || req.Count > MaxCount:
		return nil, fault.New(fault.Invalid, "count must be between 1 and %d. For more pictures, call again", MaxCount)
	case !modelName.MatchString(o.model) || len(o.model) > longestModelName:
		return nil, fault.New(fault.Invalid, "%.100q is not a model's name. Correct model or --image-model, or leave it out", o.model)
	case o.aspectRatio != "" && !aspectRatio.MatchString(o.aspectRatio):
		return nil, fault.New(fault.Invalid, "aspect_ratio must be width:height, such as 1:1, 16:9 or 3:4, not %.40q", req.AspectRatio)
	}
	run := &Run{service: s, order: o, overwrite: req.Overwrite}
	var err error
	if run.targets, err = s.targets(req.OutputPath, max(req.Count, 1), req.Overwrite); err != nil {
		return nil, err
	}
	if run.order.inputs, err = s.readInputs(req.InputImages); err != nil {
		return nil, err
	}
	return run, nil
}

// Dir returns the folder that the pictures go to.
func (r *Run) Dir() string { return filepath.Dir(r.targets[0].path.String()) }
