"""Error rates, operating points and reports, for this product's scores or anyone's."""
