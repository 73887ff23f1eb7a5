package coretools

import (
	"context"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/imagegen"
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/workspace"
)

type imageArguments struct {
	Description string   `json:"description" jsonschema:"What to draw, or what to change in input_images."`
	OutputPath  string   `json:"output_path" jsonschema:"A .png or .jpg file in a shared folder, ~/Desktop, ~/Downloads or ~/Pictures."`
	InputImages []string `json:"input_images,omitempty" jsonschema:"Files to edit or combine: in a shared folder, or made by this tool."`
	AspectRatio string   `json:"aspect_ratio,omitempty" jsonschema:"Such as 1:1, 3:2, 4:3, 16:9, 21:9 or 9:16."`
	Size        string   `json:"size,omitempty" jsonschema:"Default: 1K."`
	Count       int      `json:"count,omitempty" jsonschema:"Up to 8 versions, saved as name-1, name-2 and so on. Each is billed."`
	Model       string   `json:"model,omitempty" jsonschema:"An image model's full name."`
	Overwrite   bool     `json:"overwrite,omitempty" jsonschema:"Replace an existing file."`
}

func imageTool(images *imagegen.Service) mcpserver.Tool {
	return mcpserver.Define(mcpserver.Spec{
		Name: "nanobanana_image", Title: "Make or edit an image", Needs: workspace.Edit, Destructive: true, OpenWorld: true,
		Description: "Generate an image with Nano Banana, or edit and combine existing ones. Saves it on the user's machine and returns a preview.",
		Advice: []mcpserver.Advice{{
			Use:  "make and edit images",
			Text: "To make or edit an image: nanobanana_image.",
		}},
	}, func(ctx context.Context, c *mcpserver.Call, args imageArguments) (*mcp.CallToolResult, error) {
		run, err := images.Prepare(imagegen.Request(args))
		if err != nil {
			return nil, err
		}
		c.Audit.Access, c.Audit.Folder = string(workspace.Edit), run.Dir()
		r, err := c.RunJob(ctx, mcpserver.JobOptions{}, func(ctx context.Context, j *mcpserver.Job) (mcpserver.Outcome, error) {
			batch, err := run.Do(ctx, func(soFar imagegen.Batch) {
				j.Partial(func() mcpserver.Outcome { return imageOutcome(soFar) })
				j.Doing(fmt.Sprintf("drawing: %d of %d saved", len(soFar.Pictures), soFar.Requested))
			})
			return imageOutcome(batch), err
		})
		if err != nil {
			return nil, err
		}
		return c.JobResult(r)
	}).Choose("size", "1K", "2K", "4K")
}
