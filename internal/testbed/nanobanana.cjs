// A stand-in for the NanoBanana extension's MCP server, with the faults of its version 1.0.10.
const fs = require("node:fs");
const path = require("node:path");
const readline = require("node:readline");

const env = process.env;
const key = env.NANOBANANA_GEMINI_API_KEY || env.GEMINI_API_KEY;
const model = env.NANOBANANA_MODEL || "a-retired-model";

async function draw({ name, arguments: { prompt, file } }) {
  const parts = [{ text: prompt }];
  // Fault: every input is labelled PNG.
  if (name === "edit_image") parts.push({ inlineData: { mimeType: "image/png", data: fs.readFileSync(file, "base64") } });
  const response = await fetch(`${env.GOOGLE_GEMINI_BASE_URL}/v1beta/models/${model}:generateContent`, {
    method: "POST",
    headers: { "x-goog-api-key": key },
    body: JSON.stringify({ contents: [{ role: "user", parts }] }),
  });
  const body = await response.text();
  if (!response.ok) throw new Error(`An unexpected error occurred: ${body}`);
  // Fault: a whole picture is logged, which fills a pipe that nobody reads.
  if (name === "edit_image") console.error(body);

  // Faults: the model's words are lost, and an edit that made nothing is a success.
  const image = JSON.parse(body).candidates?.[0].content.parts.find((part) => part.inlineData);
  if (!image && name === "edit_image") return "Successfully editd image\n\nGenerated files:\nNone";
  if (!image) throw new Error("No image data found in API responses");

  // Faults: the name comes from the prompt alone, and says PNG whatever the bytes are.
  const saved = path.resolve("nanobanana-output", prompt.replace(/\W+/g, "_").slice(0, 32) + ".png");
  fs.mkdirSync(path.dirname(saved), { recursive: true });
  fs.writeFileSync(saved, image.inlineData.data, "base64");
  return `Successfully generated 1 image variation(s)\n\nGenerated files:\n• ${saved}`;
}

async function answer({ method, params }) {
  if (method === "initialize") {
    return { result: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "stand-in", version: "1" } } };
  }
  if (method !== "tools/call") return { error: { code: -32601, message: "Method not found" } };
  try {
    return { result: { content: [{ type: "text", text: await draw(params) }] } };
  } catch (error) {
    return { error: { code: -32603, message: error.message } };
  }
}

readline.createInterface({ input: process.stdin }).on("line", async (line) => {
  const request = JSON.parse(line);
  if ("id" in request) console.log(JSON.stringify({ jsonrpc: "2.0", id: request.id, ...(await answer(request)) }));
});
