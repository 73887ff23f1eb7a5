package coretools

import (
	"encoding/json"
	"testing"

	"gemini-bridge/internal/imagegen"
	"gemini-bridge/internal/job"
	"gemini-bridge/internal/mcpserver"
)

var onePicture = imagegen.Batch{
	Engine: "api", Model: "banana", Requested: 1, Tokens: 9,
	Pictures: []imagegen.Picture{{Path: "a.png", Width: 2, Height: 3, Bytes: 4, Preview: []byte("jpg")}},
}

func TestImageJobsKeepTheirStoredForm(t *testing.T) {
	const want = `{"models":{"banana":9},"images":{"engine":"api","model":"banana","requested":1,"tokens":9,` +
		`"pictures":[{"path":"a.png","width":2,"height":3,"bytes":4,"preview_jpeg":"anBn"}]}}`
	if got, err := json.Marshal(imageOutcome(onePicture)); err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestPreviewsReplaceStructuredContentOnceTheJobHasEnded(t *testing.T) {
	for _, tc := range []struct {
		status   job.Status
		batch    imagegen.Batch
		previews int
	}{
		{job.Running, onePicture, 0},
		{job.Done, onePicture, 1},
		{job.Cancelled, onePicture, 1},
		{job.Failed, imagegen.Batch{}, 0},
	} {
		result, err := renderImages(mcpserver.Report{Status: tc.status}, tc.batch, mcpserver.Page{})
		if err != nil || len(result.Content) != 1+tc.previews || (result.StructuredContent == nil) != (tc.previews > 0) {
			t.Errorf("a %s job gives %+v, %v", tc.status, result, err)
		}
	}
}
