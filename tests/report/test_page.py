import subprocess
import sys
from dataclasses import replace
from importlib import resources

import numpy as np
import pytest
from report.made_runs import made_context, made_info, made_phases, wandering_labels
from scipy.spatial.distance import cdist

from runshape.base.colours import phase_colour
from runshape.report.api import sections_of
from runshape.report.page import Section, render_page
from runshape.report.sections import SECTIONS, provenance
from runshape.report.sections.provenance import MAX_STREAMS
from runshape.report.sections.similarity import MAX_CELLS, binned_similarity
from runshape.report.sections.similarity import section as section_of_similarity


def provenance_section(info, phases):
    return provenance.section(made_context(phases, info))


def test_every_folder_is_in_the_table_of_sections():
    folders = resources.files("runshape.report.sections").iterdir()
    assert {each.name for each in folders if (each / "__init__.py").is_file()} == set(SECTIONS)


def test_findings_count_instructions_and_not_intervals():
    phases = made_phases([0, 0, 0, 1], lengths=[300, 300, 300, 100])
    findings = [finding for section in sections_of(made_context(phases)) for finding in section.findings]
    assert [finding.headline for finding in findings] == [
        "2 phases",
        "2 points",
        "40.0%",
        "The largest phase",
    ]
    assert [(bar.label, bar.share) for bar in findings[-1].bars] == [("Phase 0: bt4_find_func", 0.9)]


def test_plotly_is_inlined_only_when_used():
    phases = made_phases([0, 1])
    page = render_page("t", [provenance_section(made_info(phases), phases)])
    assert len(page) < 50_000
    assert "in 2 streams" in page


def test_plotly_is_not_imported():
    code = (
        "import sys; from runshape.report.page import *\n"
        "page = render_page('t', [Section('a', 'A', '', uses_plotly=True)])\n"
        "print(len(page) > 1e6, 'plotly' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["True", "False"]


def test_two_sections_cannot_share_an_anchor():
    with pytest.raises(ValueError, match="anchor"):
        render_page("t", [Section("a", "One", ""), Section("a", "Two", "")])


def test_each_warning_is_given_once_and_before_the_findings():
    phases = made_phases([0, 1], warnings=("Stream 1 holds real work.",))
    info = made_info(phases, complete=False, exit_status=139, warnings=phases.warnings)
    page = render_page("t", sections_of(made_context(phases, info)))
    top = page[: page.index('<div class="findings">')]
    for warning in ("Stream 1 holds real work.", "The recording is incomplete", "ended with status 139"):
        assert top.count(warning) == 1


def test_counts_from_a_bbv_file_are_not_called_measured():
    phases = made_phases([0, 1])
    assert "Measured" in provenance_section(made_info(phases), phases).html
    assert "Measured" not in provenance_section(None, phases).html


def test_the_analysed_stream_is_listed_however_small():
    phases = made_phases([0, 1], stream=1)
    html = provenance_section(made_info(phases, streams=500), phases).html
    assert html.count('class="stream-command"') == MAX_STREAMS
    assert ">analysed<" in html
    assert f"{500 - MAX_STREAMS} smaller streams" in html


def test_many_phases_have_different_colours():
    assert len({phase_colour(phase) for phase in range(200)}) == 200


def test_no_matrix_without_vectors():
    sections = sections_of(made_context(made_phases([0, 1], _vectors=None)))
    assert [section.anchor for section in sections] == ["timeline", "phase-table", "provenance"]


def test_distances_agree_with_scipy_and_leave_out_idle_intervals():
    phases = made_phases([0, 1, 1, 0], lengths=[10, 20, 0, 5], skipped=100)
    similarity = binned_similarity(phases, phases._vectors)
    busy = phases._vectors[[0, 1, 3]]
    assert similarity.distances == pytest.approx(cdist(busy, busy))
    assert similarity.edges.tolist() == [100, 110, 130, 135]
    assert similarity.first_intervals.tolist() == [0, 1, 3]


def test_bins_weight_intervals_by_instructions():
    phases = made_phases([0, 1] * MAX_CELLS, lengths=[30, 10] * MAX_CELLS)
    similarity = binned_similarity(phases, phases._vectors)
    means = 0.75 * phases._vectors[::2] + 0.25 * phases._vectors[1::2]
    np.testing.assert_allclose(similarity.distances, cdist(means, means), atol=1e-6)
    assert similarity.phase_shares[:, -1].tolist() == [0.75, 0.25]


def test_a_steady_run_is_drawn_dark():
    phases = made_phases(wandering_labels(50, 1))
    data = section_of_similarity(made_context(replace(phases, _vectors=phases._vectors + 1))).data
    assert 0 < np.max(data["distances"]) < 0.2 * data["palest"]
