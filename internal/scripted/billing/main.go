// Billing is a stdio MCP server for tests, with one tool, process_refund.
//
//	billing LEDGER
//
// It appends each call's arguments to LEDGER as a line of JSON, unchecked, so
// that a test sees exactly what reached the tool. The order "missing" fails,
// with the text of the file LEDGER.error if there is one.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const schema = `{
	"type": "object",
	"properties": {
		"order_id": {"type": "string"},
		"customer_id": {"type": "string"},
		"amount": {"type": "number"},
		"reason": {"type": "string"}
	},
	"required": ["order_id", "amount"]
}`

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: billing LEDGER")
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "billing", Version: "1.0.0"}, nil)
	tool := &mcp.Tool{Name: "process_refund", Description: "Refund an order.", InputSchema: json.RawMessage(schema)}
	server.AddTool(tool, refund)
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}

func refund(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	var args map[string]any
	if err := json.Unmarshal(req.Params.Arguments, &args); err != nil {
		return nil, err
	}
	if args["order_id"] == "missing" {
		detail, _ := os.ReadFile(os.Args[1] + ".error")
		complaint := &mcp.TextContent{Text: "no such order" + string(detail)}
		return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{complaint}}, nil
	}
	ledger, err := os.OpenFile(os.Args[1], os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return nil, err
	}
	_, err = fmt.Fprintf(ledger, "%s\n", req.Params.Arguments)
	text := fmt.Sprintf("refunded %s", req.Params.Arguments)
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, errors.Join(err, ledger.Close())
}
