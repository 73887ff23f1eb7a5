package imagegen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"google.golang.org/genai"

	"gemini-bridge/internal/account"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/geminiconfig"
)

var errNoKey = fault.New(fault.Auth, "images need an API key, and none was found. Neither a Google sign-in nor a key typed into Gemini CLI's own dialog serves. "+
	"%s; no restart is needed", account.KeyAdvice)

var advice = account.Advice{
	Model:    "Pass a current image model as model, or change the default with --image-model (GEMINI_BRIDGE_IMAGE_MODEL)",
	TooLarge: "Use fewer or smaller input_images",
	Invalid:  "Check that it takes this size, aspect_ratio and these input_images",
}

// api is the engine that calls Google itself.
type api struct {
	account account.Account
	models  *genai.Models
}

func (s *Service) newAPI(ctx context.Context, config *geminiconfig.Config) (*api, error) {
	payer, err := account.ForImages(config)
	if errors.Is(err, account.ErrNoKey) {
		return nil, errNoKey
	} else if err != nil {
		return nil, err
	}
	client, err := s.opts.Clients.For(ctx, payer)
	if err != nil {
		return nil, err
	}
	return &api{payer, client.Models}, nil
}

func (*api) name() string             { return engineAPI }
func (a *api) payer() account.Account { return a.account }
func (*api) accepts(order) error      { return nil }

func (a *api) draw(ctx context.Context, o order) (drawing, error) {
	parts := []*genai.Part{{Text: o.description}}
	for _, in := range o.inputs {
		parts = append(parts, genai.NewPartFromBytes(in.data, "image/"+string(in.format)))
	}
	// With TEXT allowed, a model that refuses can say why.
	config := &genai.GenerateContentConfig{ResponseModalities: []string{"TEXT", "IMAGE"}}
	if o.aspectRatio != "" || o.size != "" {
		config.ImageConfig = &genai.ImageConfig{AspectRatio: o.aspectRatio, ImageSize: o.size}
	}
	reply, err := a.models.GenerateContent(ctx, o.model, []*genai.Content{genai.NewContentFromParts(parts, genai.RoleUser)}, config)
	if err != nil {
		return drawing{}, rejection(a.account, account.FailureOf(err), o.model)
	}
	return a.read(reply)
}

// read takes the last picture that is not a draft from the model's thinking.
func (a *api) read(reply *genai.GenerateContentResponse) (drawing, error) {
	first, feedback := &genai.Candidate{}, cmp.Or(reply.PromptFeedback, &genai.GenerateContentResponsePromptFeedback{})
	if len(reply.Candidates) > 0 {
		first = cmp.Or(reply.Candidates[0], first)
	}
	d := drawing{tokens: account.UsageOf(reply.UsageMetadata).Tokens()}
	var words strings.Builder
	for _, part := range cmp.Or(first.Content, &genai.Content{}).Parts {
		if part == nil || part.Thought {
			continue
		}
		if words.WriteString(part.Text); part.InlineData != nil && len(part.InlineData.Data) > 0 {
			d.data = part.InlineData.Data
		}
	}
	if d.words = a.account.Quote(words.String()); d.data != nil {
		return d, nil
	}
	why := ""
	if reason := cmp.Or(string(feedback.BlockReason), string(first.FinishReason)); reason != "" && reason != string(genai.FinishReasonStop) {
		why = fmt.Sprintf(" (%.60s)", reason)
	}
	if said := cmp.Or(d.words, a.account.Quote(cmp.Or(first.FinishMessage, feedback.BlockReasonMessage))); said != "" {
		why += fmt.Sprintf(", and said: %q", said)
	}
	return d, noPicture(why)
}
