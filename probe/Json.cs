using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Jitlens;

internal sealed class Fields : Dictionary<string, object?>;

/// <summary>Writes ASCII JSON. The probe references only the core library, and the target may bring its own System.Text.Json.</summary>
internal static class Json
{
    public static byte[] Write(object document) => Encoding.ASCII.GetBytes(Append(new StringBuilder(), document).ToString());

    private static StringBuilder Append(StringBuilder json, object? value)
    {
        switch (value)
        {
            case null: return json.Append("null");
            case bool flag: return json.Append(flag ? "true" : "false");
            case int or uint or long: return json.Append(Convert.ToString(value, CultureInfo.InvariantCulture));
            case string text:
                json.Append('"');
                foreach (char c in text)
                {
                    if (c is < ' ' or > '~' or '"' or '\\') json.Append("\\u").Append(((int)c).ToString("x4", CultureInfo.InvariantCulture));
                    else json.Append(c);
                }
                return json.Append('"');
            case Fields fields:
                json.Append('{');
                foreach (var (name, field) in fields)
                {
                    if (field is not null) Append(Append(json, name).Append(':'), field).Append(',');
                }
                return Close(json, '}');
            case IEnumerable items:
                json.Append('[');
                foreach (object? item in items) Append(json, item).Append(',');
                return Close(json, ']');
            default: return Append(json, Convert.ToString(value, CultureInfo.InvariantCulture));
        }
    }

    private static StringBuilder Close(StringBuilder json, char bracket)
    {
        if (json[json.Length - 1] == ',') json.Length--;
        return json.Append(bracket);
    }
}
