package cli

import (
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/spf13/cobra"

	"example.com/pawl/internal/policy"
)

func schemaCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of pawl.toml, for editors",
		Long: "Print the JSON Schema of pawl.toml. For an editor to use it, start the policy\n" +
			"with the line: #:schema ./pawl.schema.json",
		Example: "  pawl schema > pawl.schema.json",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.printJSON(policySchema()) },
	}
}

func policySchema() *jsonschema.Schema {
	root := objectSchema(policy.OptionKeys)
	root.Schema, root.Title = "http://json-schema.org/draft-07/schema#", "pawl.toml"
	for _, section := range policy.Sections() {
		s := objectSchema(slices.Concat(section.Keys...))
		if section.Keys == nil {
			level := []*jsonschema.Schema{
				keySchema(policy.Key{OneOf: policy.Levels}), {Type: "boolean"}, {Type: "object"},
			}
			s.AdditionalProperties = &jsonschema.Schema{AnyOf: level}
			s.Properties = map[string]*jsonschema.Schema{policy.ModeKey.Name: keySchema(policy.ModeKey)}
		}
		if !section.Single {
			s = &jsonschema.Schema{Type: "array", Items: s}
		}
		s.Description = section.Doc
		root.Properties[section.Name] = s
	}
	return root
}

func objectSchema(keys []policy.Key) *jsonschema.Schema {
	s := &jsonschema.Schema{
		Type: "object", Properties: map[string]*jsonschema.Schema{},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	for _, key := range keys {
		s.Properties[key.Name] = keySchema(key)
		s.Properties[key.Name].Description = key.Doc
		if key.Required {
			s.Required = append(s.Required, key.Name)
		}
	}
	return s
}

func keySchema(key policy.Key) *jsonschema.Schema {
	text := func() *jsonschema.Schema {
		s := &jsonschema.Schema{Type: "string"}
		for _, choice := range key.OneOf {
			s.Enum = append(s.Enum, choice)
		}
		return s
	}
	switch key.Type {
	case policy.Texts:
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{text(), {Type: "array", Items: text()}}}
	case policy.Number, policy.Amount:
		return &jsonschema.Schema{Types: []string{"number", "string"}}
	case policy.Flag:
		return &jsonschema.Schema{Type: "boolean"}
	case policy.Calls:
		return objectSchema(policy.TriggerKeys)
	case policy.Examples:
		return &jsonschema.Schema{
			Types: []string{"array", "string", "object"},
			Items: &jsonschema.Schema{Types: []string{"string", "object"}},
		}
	case policy.Tables:
		return &jsonschema.Schema{Type: "array", Items: objectSchema(slices.Concat(key.Keys...))}
	case policy.Switch:
		return &jsonschema.Schema{Types: []string{"boolean", "string"}}
	case policy.Anything:
		return &jsonschema.Schema{}
	}
	return text()
}
