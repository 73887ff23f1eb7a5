package main

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"strings"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fakeapi"
)

// bill is what one contender sent to the API.
type bill struct {
	*contender
	launch, question, search, attached, followUp traffic
}

func (b bill) prefix() string {
	if continues(b.followUp.last(), b.attached.last()) {
		return "identical prefix"
	}
	return "changed prefix"
}

// benchTraffic counts requests and bytes, which with a real model are the user's time and money.
func benchTraffic(ctx context.Context, r *rig) error {
	m := &meter{api: r.API}
	front := httptest.NewServer(m)
	defer front.Close()
	r.Env["GOOGLE_GEMINI_BASE_URL"] = front.URL
	files, err := r.writeSamples("samples")
	if err := errors.Join(err, r.makeRepository(r.Project, 100)); err != nil {
		return err
	}
	var bills []bill
	for _, c := range append([]*contender{r.ours(engine.API), r.ours(engine.CLI), r.apiPeer()}, r.cliPeers()...) {
		b, err := r.bill(ctx, c, m, files)
		if err != nil {
			return err
		}
		bills = append(bills, b)
	}

	paragraph("Each bridge uses its default model, in a git repository with an AGENTS.md of %s. "+
		"The peers get no follow-up. Two keep no history. For the third, the CLI would summarise the files.", size(len(instructions)))
	const question, search = "A question", "A search"
	header(cells("", bills, func(b bill) string { return b.name })...)
	row(cells("Launch", bills, func(b bill) string { return b.launch.String() })...)
	row(cells(question, bills, func(b bill) string { return b.question.String() })...)
	row(cells("Tools that it offers the model", bills, func(b bill) string { return fmt.Sprint(len(b.question.last().ToolNames())) })...)
	row(cells(search, bills, func(b bill) string { return b.search.String() })...)
	row(cells("3 MB attached", bills, func(b bill) string { return b.attached.String() })...)
	row(cells("Its follow-up", bills, func(b bill) string {
		if b.followUp == nil {
			return ""
		}
		return b.followUp.String() + ", " + b.prefix()
	})...)

	api, cli := bills[0], bills[1]
	targetHeader()
	r.judge(question, engine.API, api.question.atMost(1, 8000))
	r.judge(search, engine.API, api.search.atMost(1, 2000))
	figure, target := count(len(api.attached)+len(api.followUp), "request")+", "+api.prefix(), "2 requests, identical prefix"
	r.judge("3 MB attached, and a follow-up", engine.API, verdict{figure, target, figure == target})
	r.judge(question, engine.CLI, cli.question.atMost(1, 8000))
	r.judge(search, engine.CLI, cli.search.atMost(3, 12_000))
	return nil
}

func (r *rig) bill(ctx context.Context, c *contender, m *meter, files samples) (b bill, err error) {
	r.API.Handle(fakeapi.Echo)
	bridge, err := c.launch(ctx)
	if err != nil {
		return b, err
	}
	defer bridge.stop()
	b.contender, b.launch = c, m.take()

	_, questionErr := bridge.askAnew(ctx, args{}, "")
	b.question = m.take()

	r.API.Handle(searchWeb(3))
	searchErr := bridge.search(ctx)
	b.search = m.take()

	r.API.Handle(countFiles(sampleMark))
	session, attachErr := bridge.ask(ctx, c.attach("What is this?", files), "", attached(sampleFiles))
	b.attached = m.take()
	if err := errors.Join(questionErr, searchErr, attachErr); err != nil || c.engine == "" {
		return b, err
	}

	_, err = bridge.ask(ctx, args{"prompt": "Are you sure?"}, session, attached(sampleFiles))
	b.followUp = m.take()

	// Our bridge must not save bytes by leaving out the instructions or the tools.
	question := b.question.last()
	title, _, _ := strings.Cut(instructions, "\n")
	return b, errors.Join(err, expect(c.name, string(question.Body), title), expect(c.name, strings.Join(question.ToolNames(), " "), "read"))
}
