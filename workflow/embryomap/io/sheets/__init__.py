"""Read sample sheets, matrices and corrections as people save them."""
