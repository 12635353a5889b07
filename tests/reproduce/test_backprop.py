def test_the_update_unit_gives_the_books_nine_updates(thresyn_cli):
    status, report, _ = thresyn_cli("reproduce", "backprop", "--json")
    assert status == 0
    digits = (4, 4, 5, 4, 4, 4, 2, 2, 2)
    wide = [float(f"{u['wide']:.{n}g}") for u, n in zip(report["updates"], digits, strict=True)]
    assert wide[:3] == [5.098e-7, 5.098e-7, 1.5294e-6]
    assert wide[3:] == [-8.056e-5, -8.056e-5, -2.417e-4, 0.0017, 0.0017, 0.0016]
    assert [u["default"] * 2**11 for u in report["updates"]] == [0, 0, 0, 0, 0, 0, 4, 4, 3]
    assert f"{report['delta_h2']['formula']:.4g}" == "0.0007676"
