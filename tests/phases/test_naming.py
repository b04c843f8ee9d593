import pytest

from runshape.phases.naming.symbols import short_name


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("main", "main"),
        ("[generated code]", "[generated code]"),
        ("Grid<double>::at(int, int) const", "Grid::at"),
        ("void std::__sort<int*, bool (*)(int, int)>(int*, int*) [clone .isra.0]", "std::__sort"),
        ("(anonymous namespace)::Less::operator()(int, int) const", "Less::operator()"),
        ("Vec<3>::operator<(Vec<3> const&)", "Vec::operator<"),
        ("operator new(unsigned long)", "operator new"),
        ("<Foo as core::fmt::Debug>::fmt", "<Foo as core::fmt::Debug>::fmt"),
    ],
)
def test_short_names(name, short):
    assert short_name(name) == short
