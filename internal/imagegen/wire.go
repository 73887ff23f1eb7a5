package imagegen

// The part of generateContent that pictures need. The Gemini API and Vertex AI share it.
type (
	question struct {
		Contents         []content        `json:"contents"`
		GenerationConfig generationConfig `json:"generationConfig"`
	}
	generationConfig struct {
		ResponseModalities []string     `json:"responseModalities"`
		ImageConfig        *imageConfig `json:"imageConfig,omitempty"`
	}
	imageConfig struct {
		AspectRatio string `json:"aspectRatio,omitempty"`
		ImageSize   string `json:"imageSize,omitempty"`
	}

	content struct {
		Role  string `json:"role"`
		Parts []part `json:"parts"`
	}
	part struct {
		Text       string `json:"text,omitempty"`
		InlineData *blob  `json:"inlineData,omitempty"`
		Thought    bool   `json:"thought,omitempty"`
	}
	blob struct {
		MIMEType string `json:"mimeType"`
		Data     []byte `json:"data"`
	}

	reply struct {
		Candidates     []candidate `json:"candidates"`
		PromptFeedback struct {
			BlockReason        string `json:"blockReason"`
			BlockReasonMessage string `json:"blockReasonMessage"`
		} `json:"promptFeedback"`
		UsageMetadata struct {
			TotalTokenCount int `json:"totalTokenCount"`
		} `json:"usageMetadata"`
		Error struct {
			Message string `json:"message"`
		} `json:"error"`
	}
	candidate struct {
		Content       content `json:"content"`
		FinishReason  string  `json:"finishReason"`
		FinishMessage string  `json:"finishMessage"`
	}
)

func newQuestion(o order) question {
	parts := []part{{Text: o.description}}
	for _, in := range o.inputs {
		parts = append(parts, part{InlineData: &blob{MIMEType: "image/" + string(in.format), Data: in.data}})
	}
	// With TEXT allowed, a model that refuses can say why.
	config := generationConfig{ResponseModalities: []string{"TEXT", "IMAGE"}}
	if o.aspectRatio != "" || o.size != "" {
		config.ImageConfig = &imageConfig{AspectRatio: o.aspectRatio, ImageSize: o.size}
	}
	return question{Contents: []content{{Role: "user", Parts: parts}}, GenerationConfig: config}
}
