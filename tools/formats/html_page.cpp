#include "base/embed.hpp"
#include "tools/formats/html.hpp"
#include "tools/render/text.hpp"

GPUC_EMBED(chart_js, GPUC_CHART_JS)
GPUC_EMBED(page_css, "tools/formats/page/page.css")
GPUC_EMBED(elements_js, "tools/formats/page/elements.js")
GPUC_EMBED(charts_js, "tools/formats/page/charts.js")
GPUC_EMBED(timeline_js, "tools/formats/page/timeline.js")
GPUC_EMBED(sections_js, "tools/formats/page/sections.js")

namespace gpuc::formats {

void write_page(render::Output& out, std::string_view title,
                const std::function<void(render::JsonWriter&)>& data) {
    out.print(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{} - gpucounter</title>
<style>
{}</style>
</head>
<body>
<noscript>This page needs JavaScript. "gpucounter report" gives the same as text.</noscript>
<script id="data" type="application/json">)",
              render::escape_html(title), page_css());
    render::JsonWriter json(out);
    data(json);
    out.write("</script>\n");
    for (const std::string_view script :
         {chart_js(), elements_js(), charts_js(), timeline_js(), sections_js()})
        out.print("<script>\n{}\n</script>\n", script);
    out.write("</body>\n</html>\n");
}

} // namespace gpuc::formats
