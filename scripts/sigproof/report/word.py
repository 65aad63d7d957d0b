"""The report as a Word file."""

from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import OxmlElement
from docx.shared import Inches, Mm, Pt, RGBColor

from sigproof.figures.text import printable
from sigproof.report.document import Bullets, Captioned, Document, Section
from sigproof.tasks.shown.view import Grid

_WIDTH, _TALLEST = 6.69, 7.8  # inches, on A4
_UNBROKEN_ROWS = 20


class _Writer:
    def __init__(self) -> None:
        self.file = file = docx.Document()
        page = file.sections[0]
        page.page_width, page.page_height = Mm(210), Mm(297)
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(20)
        file.styles["Normal"].font.name = "Calibri"
        for name, bold in (("Table Text", False), ("Table Heading", True), ("Legend", False)):
            style = file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
            style.base_style, style.font.size, style.font.bold = file.styles["Normal"], Pt(8.5), bold
            style.paragraph_format.space_before, style.paragraph_format.line_spacing = Pt(2), 1
            style.paragraph_format.space_after = Pt(12 if name == "Legend" else 2)
            style.paragraph_format.keep_with_next = bold
        for name in ("Title", "Heading 1", "Heading 2", "Caption"):
            file.styles[name].font.color.rgb = RGBColor(0, 0, 0)
        file.styles["Caption"].paragraph_format.keep_with_next = True
        file.styles["Caption"].paragraph_format.space_after = Pt(3)
        self.styles = {style.name: style.style_id for style in file.styles}

    def _fill(self, paragraph: Any, text: str, style: str) -> None:
        paragraph.add_run(
            printable(text).replace("\u00a0", " ")
        )  # or a narrow cell would break within a number
        paragraph._p.style = self.styles[style]  # by name, every paragraph would search all the styles

    def text(self, text: str, style: str = "Normal") -> None:
        if text:
            self._fill(self.file.add_paragraph(), text, style)

    def _table(self, grid: Grid) -> None:
        table = self.file.add_table(0, len(grid.header), "Table Grid")
        columns = zip(grid.header, *(row for row in grid.rows if len(row) > 1), strict=True)
        needs = [
            min(max(len(line) for cell in cells for line in cell.split("\n")), 36) + 4
            for _, *cells in columns
        ]
        needs = [
            max(need, *(len(word) + 6 for word in title.split() or [""]))
            for need, title in zip(needs, grid.header, strict=True)
        ]
        table.autofit = False
        for column, need in zip(table.columns, needs, strict=True):
            column.width = Inches(_WIDTH * need / sum(needs))
        for number, texts in enumerate([grid.header, *grid.rows]):
            row = table.add_row()
            cells, settings = row.cells, row._tr.get_or_add_trPr()
            settings.extend(map(OxmlElement, ["w:cantSplit", "w:tblHeader"][: 1 + (not number)]))
            if len(grid.rows) <= _UNBROKEN_ROWS:
                cells[0].paragraphs[0].paragraph_format.keep_with_next = True
            if len(texts) == 1:
                cells = [cells[0].merge(cells[-1])]
            for cell, text in zip(cells, texts, strict=True):
                self._fill(
                    cell.paragraphs[0], text, "Table Text" if number and len(texts) > 1 else "Table Heading"
                )

    def _figure(self, figure: Captioned) -> None:
        width, height = figure.inches
        paragraph = self.file.add_paragraph()
        paragraph.paragraph_format.keep_with_next = True
        shown = Inches(width * min(1, _WIDTH / width, _TALLEST / height))
        picture = paragraph.add_run().add_picture(BytesIO(figure.images["png"]), shown)
        picture._inline.docPr.set("descr", printable(figure.title))

    def section(self, section: Section, level: int = 1) -> None:
        self.text(section.title, f"Heading {level}")
        for block in section.blocks:
            if isinstance(block, Section):
                self.section(block, level + 1)
            elif isinstance(block, Bullets):
                for line in block.lines:
                    self.text(line, "List Bullet")
            elif isinstance(block, Captioned):
                if not block.grid:
                    self._figure(block)
                self.text(block.title, "Caption")
                if block.grid:
                    self._table(block.grid)
                self.text(block.note or " ", "Legend")
            else:
                self.text(block)


def as_word(document: Document) -> bytes:
    writer = _Writer()
    about = writer.file.core_properties
    about.title, about.author, about.comments = printable(document.title), "", "Written by sigproof"
    writer.text(document.title, "Title")
    for text in (document.summary, *document.caveats):
        writer.text(text)
    answer = Section("The answer", [document.headline, Bullets(document.evidence)])
    answer.blocks += [Section("What casts doubt", [Bullets(document.doubts)])] * bool(document.doubts)
    for section in (answer, *document.sections):
        writer.section(section)
    writer.file.save(dated := BytesIO())
    # Without the time of writing, equal reports have equal bytes.
    with ZipFile(dated) as parts, ZipFile(undated := BytesIO(), "w") as archive:
        for name in parts.namelist():
            archive.writestr(
                ZipInfo(name), parts.read(name), ZIP_STORED if name.endswith(".png") else ZIP_DEFLATED
            )
    return undated.getvalue()
